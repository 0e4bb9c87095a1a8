# mkdir workspace
# docker compose run --rm simulator init
# docker compose run --rm simulator grade ex02 --track numba
# docker compose --profile gpu run --rm gpu grade ex02 --track numba
name: cuda-course

x-student: &student
  init: true
  # On Linux, set COURSE_USER="$(id -u):$(id -g)" if those are not 1000, so that the files are yours.
  user: ${COURSE_USER:-1000:1000}
  volumes:
    - type: bind
      source: ${COURSE_WORKSPACE:-./workspace}
      target: /workspace
      bind:
        create_host_path: false # Docker would make it as root

services:
  simulator:
    <<: *student
    build: .
    environment:
      COURSE_CACHE: /workspace/.course/cache
      NUMBA_ENABLE_CUDASIM: "1" # for a student's own scripts; grading does not need it

  gpu:
    <<: *student
    profiles: [gpu]
    build:
      context: .
      args:
        EXTRAS: cuda12,numba-cuda
    environment:
      COURSE_CACHE: /workspace/.course/cache
      CUPY_CACHE_DIR: /workspace/.course/cache/cupy
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
