#!/usr/bin/env bash
# Builds a .deb in a build folder that was set up with --prefix=/usr, and prints its path.
set -euo pipefail
umask 022

here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The project has no address, so the maintainer is whoever builds the package.
name=${DEBFULLNAME:-$(git -C "$here" config user.name || id -un)}
address=${DEBEMAIL:-$(git -C "$here" config user.email || echo "$(id -un)@$(uname -n)")}

# dpkg-shlibdeps wants a source package's layout.
cd "$work"
tree=debian/tidemark
mkdir -p $tree/DEBIAN
touch debian/control
meson install -C "$build" --quiet --strip --destdir "$work/$tree" >&2
gzip -9n $tree/usr/share/man/man1/*
install -D -m 644 "$here/../LICENSE" $tree/usr/share/doc/tidemark/copyright

# It cannot see libcurl, which is loaded on first use, nor what draws icons: control.in adds those.
libraries=$(dpkg-shlibdeps -O $tree/usr/bin/* $tree/usr/lib/*/tidemark/*.so)
version=$($tree/usr/bin/tidemark-cli --version | cut -d ' ' -f 2)
control=$(<"$here/control.in")
control=${control/@VERSION@/"$version"}
control=${control/@ARCHITECTURE@/"$(dpkg --print-architecture)"}
control=${control/@MAINTAINER@/"$name <$address>"}
control=${control/@SIZE@/"$(du -sk $tree/usr | cut -f 1)"}
echo "${control/@LIBRARIES@/"${libraries#*=}"}" >$tree/DEBIAN/control
(cd $tree && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

package=$build/tidemark_${version}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group --build $tree "$package" >&2
echo "$package"
