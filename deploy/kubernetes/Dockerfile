# The image of the init container. Build it in the unpacked release tarball of the nodes'
# architecture. An ordinary build will not do: it needs libraries that a training image may lack.
#
#   docker build -f share/nccl-env-vault/kubernetes/Dockerfile -t nccl-env-vault .
FROM debian:12-slim
# COPY keeps the modes that the unpacker's umask left, which may shut out the pod's user.
COPY --chmod=755 bin/ /package/bin/
COPY --chmod=755 lib/ /package/lib/
COPY --chmod=755 share/ /package/share/
USER 1000:1000
