//! Saves the document on request, after each edit, and whenever the run closes.

use std::path::Path;

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    BuilderSystems, MODE,
    camera::pilot::Pilot,
    controls::SAVE,
    document::{
        appearance::WorldAppearance,
        edited_level::EditedLevel,
        state::{DocumentFileState, DocumentSnapshot, EditedDocument},
    },
    level_editor::tools::handle_playtest_action,
};
use crate::{
    engine::{
        Actions, Closing, ClosingSoon, Facing, FileWrite, FileWriter, GameSystems, LongWork,
        Notice, Pacing, Panicked, Redraw, Run, RunDocument, RunSaveState, UnsavedWork, WriteStatus,
    },
    formats::{SavedPose, SavedWorld},
    storage::{FileError, FileFingerprint, HomeDirectory},
    world::Voxels,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        save_document_on_request.in_set(BuilderSystems::Settle).before(handle_playtest_action),
    )
    .add_systems(Update, autosave_document.in_set(MODE.set(GameSystems::Watch)))
    .add_observer(|_: On<ClosingSoon>, run: Res<Run>, mut commands: Commands| {
        if run.mode == MODE {
            commands.run_system_cached(save_document_before_close);
        }
    })
    .add_observer(|_: On<Closing>, run: Res<Run>, mut commands: Commands| {
        if run.mode == MODE {
            commands.run_system_cached(save_document_on_close);
        }
    });
}

#[derive(SystemParam)]
struct DocumentSaver<'w, 's> {
    document: ResMut<'w, EditedDocument>,
    run: Res<'w, Run>,
    save_state: ResMut<'w, RunSaveState>,
    writer: Res<'w, FileWriter>,
    voxels: Res<'w, Voxels>,
    edited_level: Option<Res<'w, EditedLevel>>,
    appearance: Res<'w, WorldAppearance>,
    pilot: Single<'w, 's, (&'static Pilot, &'static Facing)>,
    notices: MessageWriter<'w, Notice>,
    redraw: ResMut<'w, Redraw>,
    commands: Commands<'w, 's>,
}

impl DocumentSaver<'_, '_> {
    fn capture_pose(&self) -> SavedPose {
        let (pilot, facing) = *self.pilot;
        SavedPose {
            eye_position: pilot.eye_position.into(),
            yaw: facing.yaw(),
            pitch: facing.pitch(),
            is_walking: pilot.is_walking,
        }
    }

    fn capture_snapshot(&self) -> DocumentSnapshot {
        match &self.edited_level {
            Some(edited_level) => DocumentSnapshot::Level(edited_level.to_snapshot()),
            None => DocumentSnapshot::World(Box::new(SavedWorld {
                name: self.document.name.clone(),
                pose: Some(self.capture_pose()),
                view_distance: Some(self.appearance.view_distance),
                voxels: self.voxels.clone(),
            })),
        }
    }

    fn queue_save(&mut self) {
        let snapshot = self.capture_snapshot();
        self.submit_write(move |file_state| snapshot.write_file(file_state));
        self.document.is_dirty = false;
    }

    /// Queues `write_file` on the writer thread, sets `is_saving` and records the current pose as
    /// `saved_pose`. `write_file` receives the current file state and returns the state of the file
    /// that it wrote.
    fn submit_write(
        &mut self,
        write_file: impl Fn(&DocumentFileState) -> Result<DocumentFileState, FileError> + Send + 'static,
    ) {
        let write_target = self.document.write_target.clone();
        let write = FileWrite::new(&self.document.write_key, move || {
            if let Some(file_state) = write_target.load_state() {
                write_target.store_state(write_file(&file_state)?);
            }
            Ok(())
        });
        // A world is written after every edit, so the write is asynchronous even under `sim`.
        self.writer.queue_write(Pacing::Live, write);
        self.document.is_saving = true;
        self.document.saved_pose = Some(self.capture_pose());
    }

    /// Queues a save of any unsaved edits or camera movement, if autosave is enabled.
    fn queue_final_save(&mut self) {
        let document = &self.document;
        let pose = self.capture_pose();
        let has_moved = self.edited_level.is_none()
            && document.saved_pose.is_some_and(|saved_pose| saved_pose != pose);
        if !document.autosave_enabled {
            return;
        }
        if document.is_dirty || (has_moved && document.is_saving) {
            self.queue_save();
        } else if has_moved {
            // Only the pose changed, so the write is best-effort: it creates no conflict copy and
            // reports no error.
            let snapshot = self.capture_snapshot();
            self.submit_write(move |file_state| {
                let is_unmodified = file_state.fingerprint.is_some_and(|fingerprint| {
                    Some(fingerprint) == FileFingerprint::from_path(&file_state.path)
                });
                let new_state =
                    is_unmodified.then(|| snapshot.write_file(file_state).ok()).flatten();
                Ok(new_state.unwrap_or(file_state.clone()))
            });
        }
    }

    /// Updates the document and the run from the status of the latest write, without blocking.
    fn poll_write(&mut self) {
        let status = self.writer.query_status(&self.document.write_key);
        if self.document.is_saving && status != WriteStatus::Pending {
            self.set_write_failed(status == WriteStatus::Failed);
        }
        if self.document.is_saving && status == WriteStatus::Done {
            self.confirm_write();
        }
        let document = &self.document;
        self.save_state.has_unwritten_edits =
            document.autosave_enabled && (document.is_dirty || document.is_saving);
        // The saved run stores the pilot and the undo history, and references this file for blocks.
        if let Some(DocumentFileState { path, fingerprint: Some(_), checksum }) =
            document.file_state.clone()
        {
            self.save_state.document = Some(RunDocument { path, checksum });
            self.save_state.is_disposable = false;
        }
    }

    fn set_write_failed(&mut self, has_failed: bool) {
        if std::mem::replace(&mut self.document.last_write_failed, has_failed) != has_failed {
            self.redraw.request();
            match has_failed {
                true => self.commands.insert_resource(UnsavedWork(MODE)),
                false => self.commands.remove_resource::<UnsavedWork>(),
            }
        }
    }

    /// Copies the state of the written file into the document. Shows a notice if the write went to
    /// a conflict copy, or if the player requested it.
    fn confirm_write(&mut self) {
        let document = &mut *self.document;
        document.is_saving = false;
        let old_state =
            std::mem::replace(&mut document.file_state, document.write_target.load_state());
        if let Some((old_state, new_state)) = old_state.zip(document.file_state.as_ref())
            && old_state.path != new_state.path
            && old_state.fingerprint.is_some()
        {
            let old_path = old_state.path.display();
            let new_path = new_state.path.display();
            self.notices.write(Notice::Error(format!(
                "{old_path} was modified by another program, so your work is saved as {new_path}"
            )));
        }
        if std::mem::take(&mut document.is_save_requested) {
            self.notices.write(Notice::Info(match &document.file_state {
                Some(file_state) => format!("Saved {}", file_state.path.display()),
                None => "Cannot save: no home directory".to_owned(),
            }));
        }
        self.redraw.request();
    }

    /// Writes a copy of the document to `path`, or to an unused variant of `path` if it exists. On
    /// success, shows a notice with the path and returns true.
    fn save_copy(&mut self, path: &Path) -> bool {
        let result = self
            .capture_snapshot()
            .write_file(&DocumentFileState::new_unwritten(HomeDirectory::find_unused_path(path)));
        let describe_copy = |copy: &DocumentFileState| {
            format!("A copy of your unsaved work is in {}", copy.path.display())
        };
        self.notices.write_batch(result.iter().map(describe_copy).map(Notice::Error));
        result.is_ok()
    }

    /// Writes a copy of the document to the temporary directory, which may be on a file system with
    /// free space. Does nothing if `has_recovery_copy` is set or the document has no file path.
    fn write_recovery_copy(&mut self) {
        let file_name =
            self.document.file_state.as_ref().and_then(|file_state| file_state.path.file_name());
        if let Some(path) = file_name.map(|name| std::env::temp_dir().join(name))
            && !self.document.has_recovery_copy
        {
            self.document.has_recovery_copy = self.save_copy(&path);
        }
    }
}

fn autosave_document(mut saver: DocumentSaver) {
    let pose = saver.capture_pose();
    saver.document.saved_pose.get_or_insert(pose);
    saver.poll_write();
    if saver.document.autosave_enabled && saver.document.is_dirty {
        saver.queue_save();
    }
}

fn save_document_on_request(actions: Res<Actions>, pacing: Res<Pacing>, mut saver: DocumentSaver) {
    if actions.pressed(SAVE) && !saver.run.is_replay() {
        saver.document.is_save_requested = true;
        saver.queue_save();
        if *pacing == Pacing::Stepped {
            saver.writer.wait_for_pending_writes();
            saver.poll_write();
        }
    }
}

/// Queues the final save and waits for it as [`LongWork`], so that frames are still drawn.
fn save_document_before_close(mut saver: DocumentSaver, mut long_work: LongWork) {
    saver.queue_final_save();
    saver.poll_write();
    if saver.document.is_saving {
        let writer = saver.writer.clone();
        long_work.enqueue_work("Saving", move || {
            writer.flush_writes();
            |world: &mut World| _ = world.run_system_cached(write_recovery_copy_on_failure)
        });
    }
}

fn write_recovery_copy_on_failure(mut saver: DocumentSaver) {
    saver.poll_write();
    if saver.document.last_write_failed {
        saver.write_recovery_copy();
    }
}

/// Queues the final save, blocks until it completes, and writes a recovery copy if it fails. After
/// a panic, unsaved edits are written to a copy instead of the original file.
fn save_document_on_close(panicked: Option<Res<Panicked>>, mut saver: DocumentSaver) {
    if panicked.is_none() {
        saver.queue_final_save();
    }
    if saver.document.is_saving {
        saver.writer.wait_for_pending_writes();
    }
    saver.poll_write();
    let Some(file_state) =
        saver.document.file_state.clone().filter(|_| saver.document.autosave_enabled)
    else {
        return;
    };
    // The document is still dirty only after a panic. Its state may then be corrupt, so it is
    // written to a copy and the last valid file is kept.
    if (saver.document.is_dirty && !saver.save_copy(&file_state.path))
        || saver.document.last_write_failed
    {
        saver.write_recovery_copy();
    }
}
