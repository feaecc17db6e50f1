//! Records the notices that a game sends.

use glyphdelve::prelude::*;

#[derive(Resource, Default)]
struct NoticeLog(Vec<Notice>);

/// Appends each `Notice` to [`NoticeLog`], which the `list_` and `assert_` functions of this module
/// read.
pub fn notice_log_plugin(app: &mut App) {
    fn append_notices(mut notices: MessageReader<Notice>, mut log: ResMut<NoticeLog>) {
        log.0.extend(notices.read().cloned());
    }
    app.init_resource::<NoticeLog>().add_systems(Last, append_notices);
}

/// Adds [`notice_log_plugin`] to a game that has already started.
pub fn record_notices(sim: &mut Sim) -> &mut Sim {
    notice_log_plugin(&mut sim.app);
    sim
}

/// Returns the text of each `Notice::Error` that has been delivered.
pub fn list_error_notices(sim: &Sim) -> Vec<String> {
    let get_error = |notice: &Notice| match notice {
        Notice::Error(text) => Some(text.clone()),
        Notice::Info(_) => None,
    };
    sim.app.world().resource::<NoticeLog>().0.iter().filter_map(get_error).collect()
}

/// Runs one frame to deliver pending notices, and returns the text of every notice.
pub fn list_notices(sim: &mut Sim) -> Vec<String> {
    sim.screen();
    let notices = sim.app.world().resource::<NoticeLog>().0.iter().cloned();
    notices.map(|(Notice::Info(text) | Notice::Error(text))| text).collect()
}

/// Runs one frame to deliver pending notices, and asserts that the most recent one contains
/// `expected`.
#[track_caller]
pub fn assert_last_notice(sim: &mut Sim, expected: &str) {
    let notices = list_notices(sim);
    assert!(
        notices.last().is_some_and(|notice| notice.contains(expected)),
        "expected {expected:?} in the last of {notices:?}"
    );
}

/// Runs one frame to deliver pending notices, and asserts that some error contains `expected`.
#[track_caller]
pub fn assert_reports_error(sim: &mut Sim, expected: &str) {
    sim.screen();
    let errors = list_error_notices(sim);
    assert!(errors.iter().any(|error| error.contains(expected)), "no {expected:?} in {errors:?}");
}
