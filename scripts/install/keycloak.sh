# shellcheck shell=bash
# Keycloak's own distribution, unpacked and untouched, in $CACHE/keycloak-VERSION.

version=${VERSION:-26.7.3}
home=$CACHE/keycloak-$version
[[ -d $home ]] && return

need java mvn tar
# The folder gets its name last, so that an interrupted run leaves nothing that looks finished.
scratch=$home.partial
rm -rf "$scratch"
mkdir -p "$scratch/home"
cd "$scratch" || return
step "downloading Keycloak $version (about 170 MB)" \
    mvn --batch-mode org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
    "-Dartifact=org.keycloak:keycloak-quarkus-dist:$version:tar.gz" -DoutputDirectory="$scratch"
step "unpacking Keycloak" \
    tar -xzf "keycloak-quarkus-dist-$version.tar.gz" -C home --strip-components=1 --no-same-owner
mv home "$home"
rm -rf "$scratch"
