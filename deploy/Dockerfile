# From the repository's root: docker build --file deploy/Dockerfile --tag alibi .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package alibi-bot --bin alibi
RUN install -D --strip target/release/alibi /image/usr/local/bin/alibi \
    && install -d /image/data

# A C library and CA certificates, with no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /image/usr/local/bin/alibi /usr/local/bin/alibi
COPY --from=build --chown=65532:65532 /image/data /data
USER 65532:65532
ENV ALIBI_LISTEN=0.0.0.0:3000 ALIBI_DATA_DIR=/data
VOLUME /data
# Artifacts are copied here while they are read, also when the root is read-only.
VOLUME /tmp
EXPOSE 3000
HEALTHCHECK --interval=30s --timeout=10s --start-period=10s CMD ["/usr/local/bin/alibi", "health"]
ENTRYPOINT ["/usr/local/bin/alibi"]
CMD ["serve"]
