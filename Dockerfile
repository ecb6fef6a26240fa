FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# Features beyond the default ones, such as `local`.
ARG FEATURES=""
RUN cargo build --locked --release --package channels-cli --features "$FEATURES"

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 channels \
    && useradd --uid 10001 --gid 10001 --home-dir /data --no-create-home channels \
    && install -d -o 10001 -g 10001 -m 700 /data
COPY --from=build /src/target/release/channels /usr/local/bin/channels
COPY LICENSE-APACHE LICENSE-MIT /usr/share/doc/channels/
USER 10001:10001
# `channels.toml` is read from here, and the default store is written beside it.
WORKDIR /data
VOLUME /data
EXPOSE 4111
# With no shell in between, SIGTERM reaches the server.
ENTRYPOINT ["channels"]
CMD ["serve", "--listen", "0.0.0.0:4111"]
