# Targets: server and runner. A GPU runner gives its vendor's image as BASE, and cuda12 or rocm as EXTRA.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS system
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates curl git openssh-client python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home opwatch \
    && install --directory --owner opwatch --group opwatch --mode 700 /data
ENV PATH=/opt/opwatch/bin:$PATH OPWATCH_HOME=/data PYTHONUNBUFFERED=1
WORKDIR /home/opwatch

FROM system AS build
ARG EXTRA
COPY . /source
RUN python3 -m venv /opt/opwatch \
    && pip install --no-cache-dir --constraint /source/requirements.lock "/source${EXTRA:+[$EXTRA]}"

FROM system AS runner
# Frameworks compile kernels as they run: tinygrad with clang, torch.compile with g++.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        bubblewrap clang g++ python3-dev \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/opwatch /opt/opwatch
# On the volume, so that compiled and tuned kernels outlive the container.
ENV XDG_CACHE_HOME=/data/cache
USER opwatch
CMD ["opwatch", "runner"]

FROM system AS server
COPY --from=build /opt/opwatch /opt/opwatch
USER opwatch
EXPOSE 8000
CMD ["opwatch", "web", "--bind", "0.0.0.0:8000"]
