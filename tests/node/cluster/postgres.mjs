// A real PostgreSQL on loopback, with its data in the scene's folder.
import assert from "node:assert/strict";
import { inCheckout, until } from "../commands/scene.mjs";
import { freePort } from "./etcd.mjs";

export class Postgres {
  /** It puts its password into the scene's environment. */
  static async start(scene, name = "postgres") {
    scene.env.PGPASSWORD = "database-password";
    const postgres = Object.assign(new Postgres(), { scene, name, port: await freePort() });
    postgres.url = Postgres.urlAt(postgres.port);
    await postgres.restart();
    return postgres;
  }

  static urlAt = (port) => `postgresql://roomhost@127.0.0.1:${port}/postgres`;

  async restart() {
    const args = [this.scene.path(this.name), `${this.port}`];
    const running = (this.running = this.scene.spawn(inCheckout("tests/support/postgres.sh"), args));
    await until(
      () => `PostgreSQL to start: ${running.stderr}`,
      () => running.stderr.includes("ready to accept connections") || running.status !== undefined,
    );
    assert.equal(running.status, undefined, running.stderr);
  }

  /** As a crash would. */
  async stop() {
    this.running.child.kill("SIGQUIT");
    await this.running.ended();
  }
}
