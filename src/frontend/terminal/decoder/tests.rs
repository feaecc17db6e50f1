//! Tests the decoder on fragmented and delayed byte streams with a simulated clock.

use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg32;
use termina::event::KeyCode;

use super::{InputDecoder, TerminalEvent};

/// Decodes `reads`, given as `(time_ms, bytes)` pairs, and returns each event as a string.
fn decode_reads(reads: &[(u64, &[u8])]) -> Vec<String> {
    let mut decoder = InputDecoder::default();
    let start_time = Instant::now();
    for &(time_ms, bytes) in reads {
        decoder.feed_bytes(bytes, start_time + Duration::from_millis(time_ms));
    }
    decoder.flush_expired_escape(start_time + Duration::from_secs(60));
    let format_event = |(event, _)| match event {
        TerminalEvent::Key(keystroke) => match keystroke.code {
            KeyCode::Char(character) => character.to_string(),
            code => format!("{code:?}"),
        },
        TerminalEvent::Mouse(mouse) => format!("mouse {} {}", mouse.column, mouse.row),
        other => format!("{other:?}"),
    };
    decoder.events.into_iter().map(format_event).collect()
}

#[test]
fn decoding_is_independent_of_read_boundaries() {
    let stream =
        "\x1b\x1b[<35;10;5Mw\x1b[Aц\x1b\x1b\x1bOR\x1bP\x1b]\x08\x1b[119;1:3u\x1b\r".as_bytes();
    let expected = "Escape,mouse 9 4,w,Up,ц,Escape,Escape,Function(3),Escape,P,Escape,],\
                    Backspace,w,Escape,Enter";
    for split_index in 0..=stream.len() {
        let (head, tail) = stream.split_at(split_index);
        let actual = decode_reads(&[(0, head), (5, tail)]).join(",");
        assert_eq!(actual, expected, "split at byte {split_index}");
    }
    let single_byte_reads: Vec<_> = (0..).step_by(5).zip(stream.chunks(1)).collect();
    assert_eq!(decode_reads(&single_byte_reads).join(","), expected);
}

#[test]
fn delayed_sequence_suffix_is_not_decoded_as_keys() {
    assert_eq!(decode_reads(&[(0, b"\x1b[<35;1"), (600, b"0;5M")]), ["mouse 9 4"]);
    assert_eq!(decode_reads(&[(0, b"\x1b"), (300, b"[<35;10;5M")]), ["Escape", "mouse 9 4"]);
    assert_eq!(decode_reads(&[(0, b"\x1b"), (300, b"["), (400, b"A")]), ["Escape", "[", "A"]);
    assert_eq!(decode_reads(&[(0, b"\x1b[<35;10;5"), (5000, b"M")]), ["mouse 9 4"]);
    assert_eq!(decode_reads(&[(0, b"\x1b[<35;1"), (2000, b"w")]), ["w"]);
    assert_eq!(decode_reads(&[(0, b"\x1b[3$w\xe9a")]), ["w", "a"]);
}

#[test]
fn terminal_name_response_emits_no_key_events() {
    let stream = b"\x1bP>|foot(1.20.2)\x1b\\w";
    for split_index in 0..=stream.len() {
        let (head, tail) = stream.split_at(split_index);
        assert_eq!(decode_reads(&[(0, head), (5, tail)]), ["TerminalName(\"foot(1.20.2)\")", "w"]);
    }
}

#[test]
fn decoder_recovers_after_random_bytes() {
    let mut rng = Pcg32::seed_from_u64(1);
    for _ in 0..2000 {
        let generate_byte = |_| match rng.random_ratio(1, 8) {
            true => rng.random(),
            false => *b"\x1b\x1b[[O<>?;;:0129uM~R$ yq".choose(&mut rng).unwrap(),
        };
        let random_bytes: Vec<u8> = (0..24).map(generate_byte).collect();
        assert_eq!(decode_reads(&[(0, &random_bytes), (1500, b"\x1b[B")]).last().unwrap(), "Down");
    }
}

#[test]
fn win32_input_mode_decodes_press_repeat_and_release_by_scan_code() {
    use termina::event::KeyEventKind::{Press, Release, Repeat};
    let mut decoder = InputDecoder::default();
    // Press, repeat and release of AZERTY's Z, which has the scan code of W, then Up and Ctrl+C.
    let key_records = "\x1b[90;17;122;1;0;1_\x1b[90;17;122;1;0;1_\x1b[90;17;122;0;0;1_\
                       \x1b[38;72;;1;256_\x1b[67;46;3;1;8;1_";
    // A mouse report, encapsulated as one character record per byte.
    let click_records = "\x1b[<0;3;4M".bytes().map(|byte| format!("\x1b[0;0;{byte};1;0;1_"));
    let stream = key_records.to_owned() + &String::from_iter(click_records);
    decoder.feed_bytes(stream.as_bytes(), Instant::now());
    let Some((TerminalEvent::Mouse(mouse), _)) = decoder.events.pop() else {
        panic!("expected the last event to be a mouse event");
    };
    assert_eq!((mouse.column, mouse.row), (2, 3));
    let keystrokes = decoder.events.iter().map(|(event, _)| match event {
        TerminalEvent::Key(keystroke) => {
            (keystroke.code, keystroke.kind, &*keystroke.text, keystroke.has_control)
        }
        other => panic!("expected a key event, found {other:?}"),
    });
    let w_key = KeyCode::Char('w');
    let expected = [
        (w_key, Press, "z", false),
        (w_key, Repeat, "z", false),
        (w_key, Release, "", false),
        (KeyCode::Up, Press, "", false),
        (KeyCode::Char('c'), Press, "", true),
    ];
    assert_eq!(Vec::from_iter(keystrokes), expected);
}
