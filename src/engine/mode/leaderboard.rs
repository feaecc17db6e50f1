//! Leaderboard keys. Runs are compared only if they have the same level, settings and packs.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Launch, Mode};
use crate::packs::PackId;

const SEPARATOR: &str = ", ";
const REVISION_PREFIX: &str = "edition ";

/// The identity of a leaderboard: a level with its settings and packs. It is serialised as a
/// comma-separated string.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct LeaderboardKey {
    pub level: String,
    /// Each non-default setting, each pack, and the level revision.
    pub qualifiers: Vec<String>,
}

impl LeaderboardKey {
    /// Returns the leaderboard key of `launch`. Editing the level file or a pack changes the key.
    pub fn from_launch(mode: &Mode, launch: &Launch) -> Self {
        let mut key = Self::from_launch_with_pack_format(mode, launch, PackId::to_string);
        key.qualifiers
            .extend(launch.level_revision.map(|revision| format!("{REVISION_PREFIX}{revision:x}")));
        key
    }

    /// Returns whether this key equals `other`, ignoring the level revision.
    pub fn is_revision_of(&self, other: &Self) -> bool {
        let is_unversioned = |qualifier: &&String| !qualifier.starts_with(REVISION_PREFIX);
        let qualifiers = self.qualifiers.iter().filter(is_unversioned);
        let other_qualifiers = other.qualifiers.iter().filter(is_unversioned);
        self.level == other.level && qualifiers.eq(other_qualifiers)
    }

    /// Returns a key like [`Self::from_launch`], but without pack checksums or the level revision.
    pub fn from_launch_unversioned(mode: &Mode, launch: &Launch) -> Self {
        Self::from_launch_with_pack_format(mode, launch, |pack| format!("pack {}", pack.name))
    }

    fn from_launch_with_pack_format(
        mode: &Mode,
        launch: &Launch,
        format_pack: fn(&PackId) -> String,
    ) -> Self {
        let level = match &launch.file {
            Some(file) if launch.level.is_empty() => {
                let mut crc = flate2::Crc::new();
                crc.update(&file.bytes);
                let options = mode.level_options.iter().flat_map(|&name| launch.options.get(name));
                options.for_each(|value| crc.update(value.as_bytes()));
                format!("{:08x} {}", crc.sum(), file.stem())
            }
            _ if launch.level.is_empty() => "default".to_owned(),
            _ => launch.level.clone(),
        };
        let setting_qualifiers = mode.settings.iter().filter_map(|setting| {
            let value = launch.options.get(setting.name)?;
            // A value that is valid for several settings, such as "true", is prefixed with the
            // setting's name.
            let is_ambiguous =
                mode.settings.iter().filter(|other| other.parse_value(value).is_some()).count() > 1;
            let qualifier =
                if is_ambiguous { format!("{} {value}", setting.name) } else { value.clone() };
            (*value != setting.serialize_value(setting.default)).then_some(qualifier)
        });
        let qualifiers = setting_qualifiers.chain(launch.packs.iter().map(format_pack)).collect();
        // A name may contain the separator. Normalise the key, so that it survives a serialisation
        // round trip.
        Self::from(Self { level, qualifiers }.to_string())
    }
}

impl fmt::Display for LeaderboardKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.level)?;
        self.qualifiers.iter().try_for_each(|qualifier| write!(f, "{SEPARATOR}{qualifier}"))
    }
}

impl From<LeaderboardKey> for String {
    fn from(key: LeaderboardKey) -> Self {
        key.to_string()
    }
}

impl From<String> for LeaderboardKey {
    fn from(serialised: String) -> Self {
        let mut parts = serialised.split(SEPARATOR).map(str::to_owned);
        Self { level: parts.next().unwrap_or_default(), qualifiers: parts.collect() }
    }
}
