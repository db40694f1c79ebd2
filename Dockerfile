# The full image has the compilers that SQLite needs where no prebuilt binary fits.
FROM node:24.16.0-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY index.ts tsconfig.json tsconfig.build.json ./
COPY cli cli
COPY schemas schemas
COPY services services
COPY sdk/node sdk/node
COPY shared shared
RUN npm run build && npm ci --omit=dev --ignore-scripts && npm rebuild better-sqlite3
# npm passes over an optional dependency that fails to build.
RUN node -e "require('better-sqlite3')(':memory:')"
RUN mkdir bin data && chmod +x dist/cli/main.js && ln -s ../dist/cli/main.js bin/belfry

FROM node:24.16.0-bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
ENV NODE_ENV=production PATH=/app/bin:$PATH BELFRY_DATA=/data
WORKDIR /app
COPY LICENSE package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/bin bin
COPY --from=build --chown=1000:1000 /app/data /data
# A number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 7070
# tini passes SIGTERM on, and reaps the processes that a shell command leaves behind, which Node does not.
ENTRYPOINT ["tini", "--", "belfry"]
CMD ["start", "--host", "0.0.0.0"]
