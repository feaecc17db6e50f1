//! Exports voxels as a `.vox` file to `exports` in the home directory.

use bevy::{ecs::system::SystemParam, prelude::*};

use crate::{
    engine::{LongWork, Notice},
    formats::{Gallery, VoxFileKind, check_vox_size, write_vox},
    storage::HomeDirectory,
    world::{BlockKinds, Voxels},
};

/// A system parameter that runs `.vox` exports as cancellable [`LongWork`].
#[derive(SystemParam)]
pub(crate) struct VoxExporter<'w> {
    home: Option<Res<'w, HomeDirectory>>,
    block_kinds: Res<'w, BlockKinds>,
    gallery: Res<'w, Gallery>,
    long_work: LongWork<'w>,
}

impl VoxExporter<'_> {
    /// Exports the result of `load_voxels`, which runs on a worker thread, and shows a notice of
    /// the outcome. The file name derives from `name`, and never overwrites an earlier export.
    pub fn export_voxels(
        &mut self,
        name: &str,
        load_voxels: impl FnOnce() -> Result<Voxels, String> + Send + Sync + 'static,
    ) {
        let name = name.to_owned();
        let home = self.home.as_deref().cloned();
        let block_kinds = self.block_kinds.clone();
        let gallery = self.gallery.clone();
        self.long_work.enqueue_work("Exporting", move || {
            let encoded = load_voxels().and_then(|voxels| {
                check_vox_size(voxels.block_count()).map_err(|error| error.to_string())?;
                Ok(write_vox(&voxels, &block_kinds, &gallery))
            });
            // The completion callback writes the file, so a cancelled export leaves none.
            move |world: &mut World| {
                let result = encoded.and_then(|model| write_export_file(home, &name, model));
                world.write_message(match result {
                    Ok(message) => Notice::Info(message),
                    Err(error) => Notice::Error(format!("Export failed: {error}")),
                });
            }
        });
    }
}

/// Writes the `bytes` of a `.vox` model to an unused path in the `exports` directory of `home`, and
/// returns the notice text. `dropped_colour_count` is the number of colours that did not fit in the
/// model's palette.
fn write_export_file(
    home: Option<HomeDirectory>,
    name: &str,
    (bytes, dropped_colour_count): (Vec<u8>, usize),
) -> Result<String, String> {
    let home = home.ok_or("no home directory")?;
    let path = HomeDirectory::find_unused_path(
        &home.0.join(format!("exports/{}.vox", HomeDirectory::sanitise_file_stem(name))),
    );
    home.write_file(&path, &VoxFileKind, &bytes).map_err(|error| error.to_string())?;
    let warning = match dropped_colour_count {
        0 => String::new(),
        count => format!(". The limit is 255 colours, so {count} were mapped to the nearest"),
    };
    Ok(format!("Exported {}{warning}", path.display()))
}
