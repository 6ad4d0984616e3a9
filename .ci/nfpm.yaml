# The .deb and the .rpm. .ci/release sets the variables.
name: hpcx
arch: ${ARCH}
version: ${VERSION}
section: admin
maintainer: hpcx
description: Verified, tuned GPU primitives, network probes and a node check for GPU clusters
contents:
  - { src: "${ROOT}/bin/hpcx", dst: /usr/bin/hpcx, expand: true }
  - { src: "${ROOT}/share/doc/hpcx", dst: /usr/share/doc/hpcx, type: tree, expand: true }
  - { src: "${ROOT}/share/man/man1/*", dst: /usr/share/man/man1/, expand: true }
  - { src: "${ROOT}/share/bash-completion/completions/*", dst: /usr/share/bash-completion/completions/, expand: true }
  - { src: "${ROOT}/share/fish/vendor_completions.d/*", dst: /usr/share/fish/vendor_completions.d/, expand: true }
  - { src: "${ROOT}/share/zsh/site-functions/*", dst: /usr/share/zsh/site-functions/, packager: rpm, expand: true }
  - { src: "${ROOT}/share/zsh/site-functions/*", dst: /usr/share/zsh/vendor-completions/, packager: deb, expand: true }
overrides:
  deb:
    depends: ["libc6 (>= ${GLIBC})"]
  rpm:
    depends: ["glibc >= ${GLIBC}"]
