package dev.belfry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belfry.internal.Deadline;
import dev.belfry.internal.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/** Runs a worker's attempts, and reports on them. */
final class Attempts {
  private static final Logger LOG = LoggerFactory.getLogger(BelfryWorker.class);
  private static final Duration TIME_TO_ABORT = Duration.ofSeconds(3);
  private static final Duration TIME_TO_REPORT = Duration.ofMillis(1500);
  private static final String SHUT_DOWN = "The worker shut down before the handler had finished";

  private final Protocol protocol;
  private final Map<String, Handler> handlers;
  private final JsonCodec codec;
  private final UnaryOperator<String> secrets;
  private final Heartbeats heartbeats;
  private final Results results;
  private final ExecutorService handlerThreads = Executors.newCachedThreadPool(Threads.daemons("run"));
  private final ScheduledThreadPoolExecutor timers = new ScheduledThreadPoolExecutor(1, Threads.daemons("timer"));
  private final List<Thread> reporters;

  Attempts(Protocol protocol, Map<String, Handler> handlers, JsonCodec codec, UnaryOperator<String> secrets) {
    this.protocol = protocol;
    this.handlers = handlers;
    this.codec = codec;
    this.secrets = secrets;
    heartbeats = new Heartbeats(protocol);
    results = new Results(protocol, heartbeats::remove);
    timers.setRemoveOnCancelPolicy(true);
    reporters = List.of(Threads.start("heartbeat", true, heartbeats), Threads.start("finish", true, results));
  }

  boolean isBackedUp() {
    return results.isBackedUp();
  }

  int running() {
    return (int) heartbeats.leases().stream().filter(lease -> !lease.hasResult()).count();
  }

  /** Calls {@code onReturn} when the handler has really returned. */
  void start(JsonNode run, Deadline askedAt, Runnable onReturn) {
    Lease lease = new Lease(new Attempt(run, codec, secrets, protocol), run, askedAt);
    heartbeats.add(lease);
    handlerThreads.execute(() -> {
      Attempt attempt = lease.attempt();
      try {
        MDC.put("belfry.job", attempt.job());
        MDC.put("belfry.runId", attempt.id());
        MDC.put("belfry.attempt", String.valueOf(attempt.attempt()));
        // On this thread, so that a freeze since the claim starts no handler whose lease has run out.
        lease.watch(timers);
        finish(lease, attempt.execute(handlers.get(run.path("handler").asText())));
      } finally {
        MDC.clear();
        // If even the result could not be made, the lease must run out.
        if (lease.decide()) {
          heartbeats.remove(lease);
        }
        onReturn.run();
      }
    });
  }

  private void finish(Lease lease, ObjectNode outcome) {
    Attempt attempt = lease.attempt();
    ObjectNode result = attempt.result(outcome);
    if (!lease.decide()) {
      return;
    }
    results.add(lease, result);
    if (result.has("error")) {
      // The text is masked, and the exception itself is not.
      String why = result.path(result.has("stack") ? "stack" : "error").asText().strip();
      LOG.warn("Attempt {} of run {} of {} ended as {}: {}",
          attempt.attempt(), attempt.id(), attempt.job(), result.path("outcome").asText(), why);
    }
  }

  /** Lets the handlers finish until the deadline, aborts the rest, and sends the results. */
  void drain(Deadline grace) throws InterruptedException {
    await(() -> heartbeats.leases().isEmpty(), grace);
    heartbeats.leases().forEach(lease -> lease.attempt().abort(SHUT_DOWN));
    await(() -> running() == 0, Deadline.after(TIME_TO_ABORT));
    heartbeats.leases().forEach(lease -> finish(lease, Outcomes.aborted(SHUT_DOWN).put("stillRunning", true)));
    await(() -> heartbeats.leases().isEmpty(), Deadline.after(TIME_TO_REPORT));
  }

  void close() {
    List<Lease> left = heartbeats.leases();
    if (!left.isEmpty()) {
      LOG.warn("Belfry did not get the results of {} attempts, so their outcome will be unknown", left.size());
    }
    left.forEach(lease -> lease.attempt().abort(SHUT_DOWN));
    reporters.forEach(Thread::interrupt);
    handlerThreads.shutdown();
    timers.shutdownNow();
  }

  private static void await(BooleanSupplier condition, Deadline deadline) throws InterruptedException {
    while (!condition.getAsBoolean() && !deadline.hasPassed()) {
      Thread.sleep(10);
    }
  }
}
