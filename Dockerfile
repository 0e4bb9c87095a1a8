FROM python:3.11-slim

# Extras of cuda-course, with commas between: "cuda12,numba-cuda" runs both tracks on a GPU.
ARG EXTRAS=""

COPY . /opt/cuda-course
RUN python -m pip install --no-cache-dir "/opt/cuda-course${EXTRAS:+[$EXTRAS]}"

RUN useradd --create-home --uid 1000 student \
    && install --directory --owner student --group student /workspace
USER student
WORKDIR /workspace

ENTRYPOINT ["course"]
CMD ["--help"]
