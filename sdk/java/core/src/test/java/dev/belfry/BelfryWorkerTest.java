package dev.belfry;

import static dev.belfry.testing.Waiting.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belfry.internal.Json;
import dev.belfry.testing.FakeBelfry;
import dev.belfry.testing.FakeBelfry.Answer;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

class BelfryWorkerTest {
  private final FakeBelfry belfry = new FakeBelfry();
  private final CountDownLatch released = new CountDownLatch(1);
  private final BelfryWorker.Builder builder = BelfryWorker.builder().url(belfry.url()).token("token")
      .shutdownGrace(Duration.ZERO)
      .handler("echo", RunContext::input)
      .handler("wait", run -> released.await(1, TimeUnit.HOURS));
  private BelfryWorker worker;

  @AfterEach
  void close() {
    released.countDown();
    belfry.intercept(request -> null);
    Optional.ofNullable(worker).ifPresent(BelfryWorker::close);
    belfry.close();
  }

  @Test
  void makesItselfKnownThenAddsItsJobsThenClaims() {
    worker = builder.job(JobDefinition.of("echo")).start();
    until(() -> assertThat(belfry.requests()).hasSizeGreaterThan(2));
    assertThat(belfry.requests().stream().map(each -> each.verb() + " " + each.body().path("max").asText()))
        .startsWith("claim 0", "commands ", "claim 10");
    assertThat(worker.problem()).isEmpty();
  }

  @Test
  void startsWhileBelfryIsDownAndReportsALaterRefusal() {
    belfry.intercept(request -> new Answer(503, ""));
    belfry.refuse(command -> "invalid");
    worker = builder.job(JobDefinition.of("echo")).start();
    until(() -> assertThat(worker.problem().orElseThrow()).contains("503"));
    belfry.intercept(request -> null);
    belfry.offer(FakeBelfry.run("1", "echo"));
    assertThat(belfry.resultOf("1").get("outcome").asText()).isEqualTo("succeeded");
    assertThat(worker.problem()).contains("Belfry refused the job echo: job: is invalid");
  }

  @Test
  void failsToStartWithARefusedJob() {
    belfry.refuse(command -> "invalid");
    assertThatThrownBy(builder.job(JobDefinition.of("echo"))::start).hasMessageStartingWith("Belfry refused the job");
    assertThat(belfry.bodies("claim")).hasSize(1);
  }

  @Test
  void failsToStartWithAWrongToken() {
    belfry.intercept(request -> new Answer(401, "{\"detail\":\"Send a header\"}"));
    assertThatThrownBy(builder::start).isInstanceOf(DeliveryException.class)
        .hasMessage("The token is unknown, expired, revoked or of the wrong role. " + belfry.url() + " answered 401");
    assertThat(belfry.requests()).hasSize(1);
  }

  @Test
  void reportsATokenThatIsRefusedAfterTheStart() {
    belfry.intercept(request -> new Answer(belfry.requests().size() == 1 ? 503 : 401, "{}"));
    worker = builder.start();
    until(() -> assertThat(worker.problem().orElseThrow()).startsWith("The token is unknown"));
    belfry.intercept(request -> null);
    until(() -> assertThat(worker.problem()).isEmpty());
  }

  @Test
  void claimsOnlyForFreeSlots() {
    belfry.offer(FakeBelfry.run("1", "wait"), FakeBelfry.run("2", "wait"));
    worker = builder.concurrency(3).start();
    until(() -> assertThat(belfry.bodies("claim").stream().map(each -> each.get("max").asInt())).startsWith(0, 3, 1));
  }

  @Test
  void startsNothingFromALateAnswer() {
    JsonNode late = Json.object().set("runs", Json.array().add(FakeBelfry.run("1", "echo").put("leaseMs", 0)));
    belfry.intercept(request -> belfry.requests().size() == 2 ? new Answer(200, late.toString()) : null);
    belfry.offer(FakeBelfry.run("2", "echo"));
    worker = builder.start();
    belfry.resultOf("2");
    List<JsonNode> claims = belfry.bodies("claim");
    assertThat(claims.get(2).get("requestId")).isEqualTo(claims.get(1).get("requestId"));
    assertThat(claims.get(2).get("max").asInt()).isZero();
    assertThat(belfry.bodies("finish").stream().flatMap(body -> body.findValuesAsText("runId").stream()))
        .containsExactly("2");
  }

  @Test
  void startsNoHandlerWhoseLeaseRanOutAfterTheAnswer() {
    AtomicBoolean hasStarted = new AtomicBoolean();
    // Only the first run's lease decides whether an answer is late.
    belfry.offer(FakeBelfry.run("1", "echo"), FakeBelfry.run("2", "late").put("leaseMs", 0));
    worker = builder.handler("late", run -> hasStarted.getAndSet(true)).start();
    assertThat(belfry.resultOf("2").get("outcome").asText()).isEqualTo("aborted");
    assertThat(hasStarted).isFalse();
  }

  @Test
  void readsEachPageOfSpawnedRuns() {
    belfry.intercept(request -> !request.verb().equals("spawned") ? null : new Answer(200, request.body().has("cursor")
        ? "{\"items\":[{\"run\":{\"key\":\"b\"}}],\"nextCursor\":null}"
        : "{\"items\":[{\"run\":{\"key\":\"a\"}}],\"nextCursor\":\"7\"}"));
    belfry.offer(FakeBelfry.run("1", "keys"));
    worker = builder.handler("keys", run -> run.spawned().map(FinishedRun::key).toList()).start();
    assertThat(belfry.resultOf("1").get("output")).hasToString("[\"a\",\"b\"]");
  }

  @Test
  void readsAnyInputThatBelfryAccepts() {
    JsonNode odd = Json.object().put("n".repeat(60_000), new BigInteger("9".repeat(2000)));
    belfry.offer(FakeBelfry.run("1", "echo").set("input", odd));
    worker = builder.start();
    assertThat(belfry.resultOf("1").get("output")).isEqualTo(odd);
  }

  @Test
  void letsNoBadResultHoldUpAnother() {
    belfry.intercept(request -> {
      List<String> outputs = request.body().findValuesAsText("output");
      return outputs.contains("0") ? new Answer(500, "") : outputs.contains("1") ? new Answer(413, "") : null;
    });
    IntStream.range(0, 6).forEach(id -> belfry.offer(FakeBelfry.run("" + id, "echo").put("input", id)));
    worker = builder.start();
    assertThat(belfry.resultOf("1").get("permanent").asBoolean()).isTrue();
    IntStream.range(2, 6).forEach(id -> assertThat(belfry.resultOf("" + id).get("output").asInt()).isEqualTo(id));
    belfry.intercept(request -> null);
    assertThat(belfry.resultOf("0").get("outcome").asText()).isEqualTo("succeeded");
  }

  @Test
  void sendsEachLineAtItsOffset() {
    AtomicBoolean isFirst = new AtomicBoolean(true);
    belfry.intercept(
        request -> request.verb().equals("heartbeat") && isFirst.getAndSet(false) ? new Answer(0, "") : null);
    belfry.offer(FakeBelfry.run("1", "log"));
    worker = builder.handler("log", run -> {
      run.log("one");
      until(() -> assertThat(belfry.bodies("heartbeat")).hasSizeGreaterThan(3));
      run.log("two");
      return null;
    }).start();
    assertThat(belfry.resultOf("1").get("logOffset").asInt()).isEqualTo(1);
    assertThat(belfry.resultOf("1").findValuesAsText("line")).containsExactly("two");
    assertThat(belfry.bodies("heartbeat").stream().map(body -> body.findValuesAsText("logOffset")))
        .startsWith(List.of("0"), List.of(), List.of("0"), List.of());
  }

  @Test
  void abortsAHandlerWhoseLeaseCannotBeRenewed() {
    belfry.intercept(request -> request.verb().equals("heartbeat") ? new Answer(503, "") : null);
    belfry.offer(FakeBelfry.run("1", "wait").put("leaseMs", 300));
    worker = builder.start();
    assertThat(belfry.resultOf("1").get("outcome").asText()).isEqualTo("aborted");
    assertThat(belfry.resultOf("1").get("error").asText()).contains("could not renew");
  }

  @Test
  void keepsTheSlotOfACancelledHandlerAndLeaksNoInterrupt() {
    Semaphore gate = new Semaphore(0);
    AtomicReference<RunContext> stubborn = new AtomicReference<>();
    belfry.stop("1", "cancelled");
    belfry.offer(FakeBelfry.run("1", "stubborn"), FakeBelfry.run("2", "next"));
    worker = builder.concurrency(1).handler("next", run -> List.of(Thread.interrupted(), MDC.get("belfry.runId")))
        .handler("stubborn", run -> {
          stubborn.set(run);
          gate.acquireUninterruptibly();
          return "done";
        }).start();
    until(() -> assertThat(stubborn.get()).matches(run -> run != null && run.isCancelled()));
    assertThat(belfry.bodies("claim")).hasSize(2);
    gate.release();
    assertThat(belfry.resultOf("1").get("outcome").asText()).isEqualTo("aborted");
    assertThat(belfry.resultOf("2").get("output")).hasToString("[false,\"2\"]");
  }
}
