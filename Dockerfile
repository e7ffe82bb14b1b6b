FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# The build context has no git history to take a version from.
ARG VERSION=dev
RUN make build VERSION="$VERSION" && mkdir /data

# This base holds CA certificates and a non-root user, and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/bin/headgate /usr/local/bin/headgate
# A new volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /data /data
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
ENV HEADGATE_LISTEN=0.0.0.0:8080 HEADGATE_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s CMD ["headgate", "health"]
ENTRYPOINT ["headgate"]
