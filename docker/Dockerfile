# From the repository's root:
#   docker build -f docker/Dockerfile --target app -t hipship-app .
#   docker build -f docker/Dockerfile --target worker -t hipship-worker .

FROM debian:12-slim AS python
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 tini \
    && rm -rf /var/lib/apt/lists/*


FROM python AS install
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
# As constraints, the pins fix each version and bring in none of the test tools.
RUN python3 -m venv /opt/hipship \
    && /opt/hipship/bin/pip install --no-cache-dir --constraint requirements.txt .


FROM python AS base
RUN groupadd --gid 10001 hipship \
    && useradd --no-log-init --uid 10001 --gid 10001 --home-dir /var/lib/hipship hipship \
    && install -d -o hipship -g hipship -m 0750 /var/lib/hipship
ENV PATH=/opt/hipship/bin:$PATH \
    HIPSHIP_HOME=/var/lib/hipship \
    HIPSHIP_LOG_FORMAT=json
WORKDIR /var/lib/hipship
# tini reaps the processes that a killed build leaves.
ENTRYPOINT ["tini", "--", "hipship"]


FROM base AS worker
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        abigail-tools bubblewrap bzip2 ccache clang-format dpkg-dev file g++ git hipcc libamdhip64-dev \
        openssh-client rocm-cmake rpm xz-utils zstd \
    && rm -rf /var/lib/apt/lists/*
COPY --from=install /opt/hipship /opt/hipship
USER 10001:10001
CMD ["worker"]


FROM base AS app
RUN apt-get update \
    && apt-get install --yes --no-install-recommends apt-utils createrepo-c gpg gpg-agent \
    && rm -rf /var/lib/apt/lists/*
COPY --from=install /opt/hipship /opt/hipship
ENV HIPSHIP_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python3", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["serve", "--no-worker"]
