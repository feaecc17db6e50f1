//! The game: all of it is in the library.

fn main() -> std::process::ExitCode {
    glyphdelve::run(glyphdelve::app())
}
