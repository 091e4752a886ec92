# Two images: `--target sidecar` and `--target operator`. `make images` builds both.

# The same Debian release, because the programs link its C library and its OpenSSL.
ARG RUST_IMAGE=docker.io/library/rust:1.95-bookworm
ARG RUNTIME_IMAGE=gcr.io/distroless/cc-debian12:nonroot
ARG MAVEN_IMAGE=docker.io/library/maven:3.9-eclipse-temurin-17

FROM ${RUST_IMAGE} AS programs
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/target \
    cargo build --release --locked --target-dir /target --package auditwire --package auditwire-operator \
    && mkdir /out \
    && cp /target/release/auditwire /target/release/auditwire-installer /target/release/auditwire-operator /out/

FROM ${MAVEN_IMAGE} AS listener
WORKDIR /src
COPY jvm jvm
RUN mvn --batch-mode --no-transfer-progress --quiet --file jvm/pom.xml -Dmaven.test.skip package \
    && mkdir /out \
    && cp jvm/keycloak/target/auditwire-keycloak.jar /out/

FROM ${RUNTIME_IMAGE} AS sidecar
COPY --from=programs /out/auditwire /out/auditwire-installer /usr/local/bin/
COPY --from=listener /out/auditwire-keycloak.jar /usr/share/auditwire/
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["auditwire"]

FROM ${RUNTIME_IMAGE} AS operator
COPY --from=programs /out/auditwire-operator /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["auditwire-operator"]
