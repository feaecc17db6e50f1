# Runs the tests on Linux, Windows and macOS. For a tag, it also builds an archive for each platform
# and attaches the archives to a release.
name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable
      - run: cargo test --locked

  package:
    if: github.ref_type == 'tag'
    strategy:
      matrix:
        include:
          # A binary requires at least the glibc version that it was linked against: 2.28 on AlmaLinux 8.
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu, container: "almalinux:8", python: python3.12 }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, python: python }
          - { os: macos-latest, target: aarch64-apple-darwin, python: python3 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - name: Install the build tools in the container
        if: matrix.container
        run: |
          dnf install -y gcc git python3.12
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@v7
      - run: rustup update stable
      - run: ${{ matrix.python }} scripts/dist.py ${{ matrix.target }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/downloads/*
          if-no-files-found: error

  release:
    needs: [test, package]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: downloads
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" downloads/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
