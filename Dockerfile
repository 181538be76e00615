FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 \
    PYTHONUNBUFFERED=1 \
    STREAMCUT_WORKSPACE=/workspace

WORKDIR /opt/streamcut
COPY requirements.txt .
RUN pip install -r requirements.txt
COPY . .
RUN pip install --no-deps . \
    && useradd --create-home --uid 1000 streamcut \
    && install -d -o streamcut -g streamcut /workspace

USER 1000
WORKDIR /home/streamcut
VOLUME /workspace
EXPOSE 8501
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8501/_stcore/health', timeout=4)"]

# The container must listen on all its addresses. Publish the port on loopback: -p 127.0.0.1:8501:8501
CMD ["streamcut", "serve", "--host", "0.0.0.0", "--allow-jobs"]
