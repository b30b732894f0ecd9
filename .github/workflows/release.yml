name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  programs:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      # musl, since a static glibc still loads libraries to look up a host.
      TARGET_CC: musl-gcc
      # GCC's helpers for atomics call into glibc.
      CFLAGS_aarch64_unknown_linux_musl: -mno-outline-atomics
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build
        run: |
          target=$(uname -m)-unknown-linux-musl
          sudo apt-get update -qq
          sudo apt-get install -qq -y --no-install-recommends musl-tools
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$target"
          for folder in bot deploy/run; do
            cargo install --locked --path "$folder" --target "$target" --root built
          done
      - name: Check that they are static and have the tag's version
        run: |
          mkdir release
          for program in alibi alibi-run; do
            file "built/bin/$program" | grep -E 'static(ally|-pie) linked'
            diff <(echo "$program ${GITHUB_REF_NAME#v}") <("built/bin/$program" --version)
            # deploy/run/action downloads this name.
            cp "built/bin/$program" "release/$program-$(uname -m)-linux"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: release
          retention-days: 7

  images:
    needs: programs
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build, and see that it starts
        run: |
          docker build --file deploy/Dockerfile --tag alibi \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm alibi --version
      - name: Push
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-$(uname -m)
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker tag alibi "$image"
          docker push "$image"

  publish:
    needs: images
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Join the images under one tag
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image" "$image-x86_64" "$image-aarch64"
      - name: Publish the programs
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum alibi-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" alibi-* SHA256SUMS --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
