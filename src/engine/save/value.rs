//! The serialised value of one saved resource.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};
use serde_json::value::RawValue;

/// A JSON value, or a closure that produces it lazily. Both variants serialise as the JSON value.
pub(super) enum SavedValue {
    Json(Box<RawValue>),
    Deferred(Box<dyn Fn() -> serde_json::Result<Box<RawValue>> + Send + Sync>),
}

impl SavedValue {
    pub fn to_json(&self) -> serde_json::Result<Cow<'_, RawValue>> {
        match self {
            Self::Json(json) => Ok(Cow::Borrowed(json)),
            Self::Deferred(serialize) => serialize().map(Cow::Owned),
        }
    }
}

impl Serialize for SavedValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SavedValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::deserialize(deserializer).map(Self::Json)
    }
}
