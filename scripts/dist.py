#!/usr/bin/env python3
"""Builds the release archive for one target, including the licences of its dependencies.

    scripts/dist.py x86_64-unknown-linux-gnu [more options for cargo build]

Prints the path of the archive, which is a .zip for Windows and otherwise a .tar.xz.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LICENCE_FILE_PATTERN = re.compile(r"(?i)^(un)?licen[cs]e|^copying|^notice|^copyright")
# Search three directory levels, because vendored C code has its licence in its own subdirectory.
LICENCE_SEARCH_GLOBS = ["*", "*/*", "*/*/*"]


def run_cargo(*args):
    """Runs Cargo with `args` in the repository root, and returns its standard output."""
    process = subprocess.run(["cargo", *args], cwd=ROOT, check=True, stdout=subprocess.PIPE)
    return process.stdout.decode()


def list_linked_crates(metadata, target):
    """Returns the packages in `metadata` that are linked for `target`, without macro and build dependencies."""
    edge_kinds = "normal,no-proc-macro"
    tree = run_cargo("tree", "--locked", "--target", target, "-e", edge_kinds, "--prefix", "none")
    names_and_versions = {tuple(line.split()[:2]) for line in tree.splitlines()}
    return [
        package
        for package in metadata["packages"]
        if package["source"] and (package["name"], "v" + package["version"]) in names_and_versions
    ]


def format_licences(crates):
    """Returns a list of `crates`, followed by each distinct licence text under the names of its crates."""
    summary_lines = []
    names_by_licence = defaultdict(list)
    for crate in crates:
        name = f"{crate['name']} {crate['version']}"
        authors = ", ".join(crate["authors"]) or crate["repository"]
        summary_lines.append(f"{name}: {crate['license'] or 'see below'}. By {authors}")
        crate_directory = Path(crate["manifest_path"]).parent
        for path in sorted(path for pattern in LICENCE_SEARCH_GLOBS for path in crate_directory.glob(pattern)):
            if path.is_file() and path.suffix != ".rs" and LICENCE_FILE_PATTERN.match(path.name):
                names_by_licence[path.read_text(encoding="utf-8", errors="replace").strip()].append(name)
    summary_lines.append("The Rust standard library: MIT OR Apache-2.0. By the Rust Project Developers")
    font_licence = (ROOT / "docs/spleen-licence.txt").read_text(encoding="utf-8").strip()
    names_by_licence[font_licence].append("The Spleen font")
    sections = [f"{'=' * 78}\n{', '.join(names)}\n\n{text}" for text, names in names_by_licence.items()]
    return "\n\n".join(["Glyphdelve is built with these:", "\n".join(summary_lines), *sections]) + "\n"


def list_size_overrides():
    """Returns Cargo options that set opt-level "s" on the packages that `dist` inherits as unoptimised."""
    manifest = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))
    packages = manifest["profile"]["release"]["package"]
    return [f'--config=profile.dist.package.{name}.opt-level="s"' for name in packages if name != "*"]


def main(target, *cargo_options):
    run_cargo("build", "--locked", "--profile", "dist", "--target", target, *list_size_overrides(), *cargo_options)
    metadata = json.loads(run_cargo("metadata", "--locked", "--format-version", "1", "--filter-platform", target))
    version = next(package["version"] for package in metadata["packages"] if package["name"] == "glyphdelve")
    archive_name = f"glyphdelve-{version}-{target}"
    is_windows = "windows" in target
    binary_name = "glyphdelve.exe" if is_windows else "glyphdelve"
    archive_format = "zip" if is_windows else "xztar"
    target_directory = Path(metadata["target_directory"])
    with tempfile.TemporaryDirectory() as temporary_directory:
        staging_directory = Path(temporary_directory, archive_name)
        shutil.copytree(ROOT / "docs", staging_directory / "docs")
        shutil.copy(target_directory / target / "dist" / binary_name, staging_directory)
        for file_name in ["README.md", "CHANGELOG.md", "LICENSE"]:
            shutil.copy(ROOT / file_name, staging_directory)
        licences = format_licences(list_linked_crates(metadata, target))
        (staging_directory / "THIRD-PARTY-LICENCES.txt").write_text(licences, encoding="utf-8")
        archive_stem = str(target_directory / "downloads" / archive_name)
        print(shutil.make_archive(archive_stem, archive_format, temporary_directory, archive_name))


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
