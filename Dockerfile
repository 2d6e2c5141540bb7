# `rast serve` on the slim install, with every bundled model. See docs/serving.md.
FROM python:3.11-slim AS build
ENV PATH=/opt/rast/venv/bin:$PATH HF_HOME=/opt/rast/cache HF_HUB_DISABLE_TELEMETRY=1
WORKDIR /source
COPY requirements-runtime.txt .
RUN python -m venv /opt/rast/venv && pip install --no-cache-dir -r requirements-runtime.txt
COPY . .
RUN pip install --no-cache-dir --no-deps .
WORKDIR /opt/rast
# Download the encoders and merge the adapters now, so that a container needs no network.
RUN python -c "import rast.inference.loading as l, rast; [rast.Rewriter.from_pretrained(n) for n in l.bundled_names()]" \
    && chmod -R a+rX /opt/rast

FROM python:3.11-slim
ENV PATH=/opt/rast/venv/bin:$PATH HF_HOME=/opt/rast/cache HF_HUB_OFFLINE=1
COPY --from=build /opt/rast /opt/rast
RUN useradd --uid 10001 --no-create-home rast && install -d -o rast /data
USER 10001
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=5)"]
ENTRYPOINT ["rast", "serve", "--host", "0.0.0.0"]
