FROM node:22-alpine
RUN apk add --no-cache curl
COPY meshwright.tgz /tmp/
# `status` needs none of Pulumi's packages.
RUN npm install --global --legacy-peer-deps --ignore-scripts /tmp/meshwright.tgz
USER 1000
