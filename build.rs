//! Selects the audio backend, and triggers a rebuild when the embedded `assets` change.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=assets");

    let [os, arch, abi] = ["OS", "ARCH", "ENV"]
        .map(|suffix| env::var(format!("CARGO_CFG_TARGET_{suffix}")).unwrap_or_default());
    // On Linux, cpal needs the ALSA headers, and maudio has bindings for only some targets.
    // Keep this target list in sync with Cargo.toml.
    let audio_backend = match (&*os, &*arch, &*abi) {
        _ if env::var_os("CARGO_FEATURE_SOUND").is_none() => "none",
        ("linux", "aarch64", _) | ("linux", "x86_64" | "x86", "gnu") => "miniaudio",
        ("linux", ..) => "none",
        _ => "cpal",
    };
    println!(r#"cargo::rustc-check-cfg=cfg(audio_backend, values("miniaudio", "cpal", "none"))"#);
    println!(r#"cargo::rustc-cfg=audio_backend="{audio_backend}""#);
}
