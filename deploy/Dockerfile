# From the repository root: docker build -f deploy/Dockerfile -t stream-coref .
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY docs/model.md docs/
COPY stream_coref stream_coref
RUN python -m venv /opt/stream-coref && /opt/stream-coref/bin/pip install --no-cache-dir .

# The model is inside the package, so a container needs no download and no volume.
FROM python:3.12-slim
COPY --from=build /opt/stream-coref /opt/stream-coref
COPY examples /opt/examples
ENV PATH=/opt/stream-coref/bin:$PATH OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
USER 10001:10001
ENTRYPOINT ["stream-coref"]
CMD ["serve"]
