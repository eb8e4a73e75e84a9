# From the repository's root: docker build -f deploy/Dockerfile -t voxfit .
# PocketSphinx has no wheel for this Python, and the full image has the compiler that it needs.
FROM python:3.14 AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY models models
COPY streams streams
COPY tools tools
RUN python -m venv /opt/voxfit && /opt/voxfit/bin/pip install --no-cache-dir --constraint constraints.txt ".[oauth,registry]"

FROM python:3.14-slim
COPY --from=build /opt/voxfit /opt/voxfit
# The link makes /var/lib/voxfit-secret/secret the default secret. A variable would overrule secret-file in --config.
RUN useradd --uid 10001 --no-create-home voxfit \
    && install -d -o voxfit /var/lib/voxfit /var/lib/voxfit-secret \
    && mkdir /opt/config && ln -s /var/lib/voxfit-secret /opt/config/voxfit
ENV PATH=/opt/voxfit/bin:$PATH \
    NUMBA_CACHE_DIR=/var/lib/voxfit/compiled \
    VOXFIT_STATE=/var/lib/voxfit/state \
    XDG_CONFIG_HOME=/opt/config
USER 10001
ENTRYPOINT ["voxfit"]
CMD ["worker"]
