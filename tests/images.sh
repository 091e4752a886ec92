#!/usr/bin/env bash
# Makes an image archive for the cluster suite from local files, and prints its path. Nothing is pulled.
#
#   images.sh sidecar DISPATCHER INSTALLER JAR   the Containerfile's own final stages,
#   images.sh operator OPERATOR                    with the programs that are under test
#   images.sh stand-in PROGRAM                   a light stand-in for Keycloak
#   images.sh keycloak NAME HOME [PLACE]         a Keycloak home, laid out as the official image is
set -euo pipefail

REPOSITORY=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
CACHE=${AUDITWIRE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/auditwire}
VERSION=$(sed -n 's/^appVersion: //p' "$REPOSITORY/charts/auditwire/Chart.yaml")
ARCHIVES=$CACHE/images

mkdir -p "$ARCHIVES"
WORK=$(mktemp -d -p "$ARCHIVES")
ROOT=$WORK/root
mkdir "$ROOT"
trap 'builder rmi --all --force >/dev/null 2>&1; rm -rf "$WORK"' EXIT

builder() { buildah --root "$WORK/storage" --runroot "$WORK/run" --storage-driver vfs "$@"; }

# build NAME ARGUMENT...
build() { builder build --quiet --pull-never --isolation chroot --tag "$@" >/dev/null; }

# build_root NAME INSTRUCTION...: an image of $ROOT.
build_root() {
    printf '%s\n' 'FROM scratch' 'COPY . /' 'ENV PATH=/usr/local/bin:/usr/bin:/bin' "${@:2}" >"$WORK/Containerfile"
    build "$1" --file "$WORK/Containerfile" "$ROOT"
}

# save NAME ARCHIVE
save() {
    builder push --quiet "$1" "docker-archive:$WORK/image.tar:$1"
    mv "$WORK/image.tar" "$2"
    echo "$2"
}

# Copies the shared libraries that these programs need into $ROOT.
add_libraries() {
    { ldd "$@" 2>/dev/null || true; } | sed -n 's|^\t\(.* => \)\?\(/[^ ]*\) (.*|\2|p' | sort -u |
        xargs cp --dereference --parents --target-directory "$ROOT"
}

add_shell() {
    local applet
    mkdir -p "$ROOT/bin"
    cp "$(command -v busybox)" "$ROOT/bin/"
    for applet in sh cat cp dirname env find grep kill ls mkdir printf readlink sed sleep tr uname xargs; do
        ln -s busybox "$ROOT/bin/$applet"
    done
}

# product TARGET NAME FILE...: the files replace the Containerfile's build stages, and their libraries its base.
product() {
    mkdir -p "$WORK/built/out"
    cp "${@:3}" "$WORK/built/out/"
    add_libraries "${@:3}"
    build_root localhost/runtime
    build "$2" --file "$REPOSITORY/Containerfile" --target "$1" --build-arg RUNTIME_IMAGE=localhost/runtime \
        --build-context "programs=$WORK/built" --build-context "listener=$WORK/built" "$WORK/built"
    save "$2" "$ARCHIVES/$1.tar"
}

# It seems to have the listener baked in, and any attempt to build it fails.
stand_in() {
    add_shell
    add_libraries "$1"
    install -D "$1" "$ROOT/usr/local/bin/stand-in"
    install -D /dev/null "$ROOT/opt/keycloak/providers/auditwire-keycloak.jar"
    install -D /dev/null "$ROOT/opt/keycloak/bin/kc.sh"
    build_root localhost/stand-in:1 'USER 1000' 'ENTRYPOINT ["stand-in"]'
    save localhost/stand-in:1 "$ARCHIVES/stand-in.tar"
}

keycloak() {
    local name=$1 home=$2 place=${3:-/opt/keycloak} java_home fingerprint stem archive
    java_home=$(dirname "$(dirname "$(realpath "$(command -v java)")")")
    fingerprint=$({ cat "${BASH_SOURCE[0]}" && find "$home" "$java_home" -type f -printf '%p %T@\n'; } | cksum)
    stem=$ARCHIVES/${name//[\/:]/-}
    archive=$stem.${fingerprint%% *}.tar
    if [[ -f $archive ]]; then
        echo "$archive"
        return
    fi
    rm -f "$stem".*.tar

    add_shell
    mkdir -p "$ROOT"/{etc,opt/java,tmp} "$ROOT$place/data"
    chmod 1777 "$ROOT/tmp"
    echo "keycloak:x:1000:0::$place:/bin/sh" >"$ROOT/etc/passwd"
    # A packaged JDK has links to files outside it, of which some are not installed.
    tar -C "$java_home" --create --dereference --ignore-failed-read --exclude src.zip bin conf lib 2>/dev/null |
        tar -C "$ROOT/opt/java" --extract
    add_libraries "$ROOT"/opt/java/lib/{server/libjvm,libjli,libnet,libnio,libzip}.so
    rm -rf "${ROOT:?}${WORK:?}" # second copies of the libraries that the JDK brings itself
    cp -a "$home/." "$ROOT$place"
    chmod -R g+rwX "$ROOT$place"
    build_root "$name" 'ENV JAVA_HOME=/opt/java KC_RUN_IN_CONTAINER=true LANG=en_US.UTF-8' 'USER 1000' \
        "ENTRYPOINT [\"$place/bin/kc.sh\"]"
    save "$name" "$archive"
}

case ${1:-} in
    sidecar) product sidecar "localhost/auditwire:$VERSION" "${@:2}" ;;
    operator) product operator "localhost/auditwire-operator:$VERSION" "${@:2}" ;;
    stand-in) stand_in "${@:2}" ;;
    keycloak) keycloak "${@:2}" ;;
    *) sed -n '4,7s/^#//p' "${BASH_SOURCE[0]}" >&2 && exit 2 ;;
esac
