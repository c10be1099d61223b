FROM node:22-bookworm

# Add whatever else your project needs to build and test.
RUN apt-get update \
  && apt-get install -y --no-install-recommends jq ripgrep \
  && rm -rf /var/lib/apt/lists/*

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

RUN curl -fsSL https://claude.ai/install.sh | bash

# The container idles, and Sandcastle runs each command in it.
ENTRYPOINT ["sleep", "infinity"]
