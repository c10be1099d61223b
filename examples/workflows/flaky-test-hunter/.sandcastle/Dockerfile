FROM node:22-bookworm

# Add whatever else your project needs to build and test.
RUN apt-get update \
  && apt-get install -y --no-install-recommends jq ripgrep \
  && rm -rf /var/lib/apt/lists/*
RUN corepack enable

# Sandcastle passes your own ids, so that files the agents write belong to you.
ARG AGENT_UID=1000
ARG AGENT_GID=1000
RUN groupmod --non-unique --gid "$AGENT_GID" node \
  && usermod --non-unique --uid "$AGENT_UID" --gid "$AGENT_GID" \
    --login agent --home /home/agent --move-home node
USER ${AGENT_UID}:${AGENT_GID}
WORKDIR /home/agent

ENV PATH="/home/agent/.local/bin:$PATH"
SHELL ["/bin/bash", "-o", "pipefail", "-c"]

# Python, Go and Rust. Delete those that your project does not use, for a smaller image.
ENV VIRTUAL_ENV=/home/agent/.venv UV_PROJECT_ENVIRONMENT=/home/agent/.venv
ENV PATH="/home/agent/.venv/bin:/usr/local/go/bin:/home/agent/.cargo/bin:$PATH"
RUN curl -fsSL https://astral.sh/uv/install.sh | sh \
  && uv venv --seed --python 3.13 .venv && pip install pytest pytest-cov
COPY --from=golang:1-bookworm /usr/local/go /usr/local/go
RUN curl -fsSL https://sh.rustup.rs | sh -s -- -y --profile minimal

# These keep builds and test runs from leaving files in your repository.
ENV CARGO_TARGET_DIR=/home/agent/target COREPACK_ENABLE_AUTO_PIN=0 PYTHONDONTWRITEBYTECODE=1

RUN curl -fsSL https://claude.ai/install.sh | bash

# The container idles, and Sandcastle runs each command in it.
ENTRYPOINT ["sleep", "infinity"]
