package dev.belfry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.belfry.testing.FakeBelfry;
import dev.belfry.testing.FakeBelfry.Answer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BelfryClientTest {
  private final FakeBelfry belfry = new FakeBelfry();
  private final BelfryClient client = BelfryClient.builder().url(belfry.url() + "/api/v1/").token(" t0ken\n").build();

  @AfterEach
  void close() {
    belfry.close();
  }

  @Test
  void sendsATimer() {
    Reply reply = client.timer("orders.close", 9007199254740993L, Duration.ofMinutes(30), Map.of("备注", Instant.EPOCH));
    assertThat(reply.result().path("changed").asBoolean()).isTrue();
    assertThat(belfry.applied().get(0).get("data"))
        .hasToString("{\"key\":\"9007199254740993\",\"in\":\"30m\",\"input\":{\"备注\":\"1970-01-01T00:00:00Z\"}}");
  }

  @Test
  void sendsBusinessDates() {
    LocalDate day = LocalDate.of(2027, 3, 1);
    client.send(Command.run("a").businessDate(day));
    client.send(Command.rerun("a", day, day.plusDays(2)).downstream().dryRun());
    assertThat(belfry.applied()).map(command -> command.get("type").asText() + command.get("data")).containsExactly(
        "run{\"businessDate\":\"2027-03-01\"}",
        "rerun{\"from\":\"2027-03-01\",\"to\":\"2027-03-03\",\"downstream\":true,\"dryRun\":true}");
  }

  @Test
  void sendsChangesOfVersion() {
    client.sendAll(List.of(Command.rollback("a", 2).reason("r"), Command.promoteCanary("a"), Command.dropCanary("a")));
    assertThat(belfry.applied()).map(command -> command.get("type").asText() + command.get("data"))
        .containsExactly("rollback{\"version\":2,\"reason\":\"r\"}", "promote-canary{}", "drop-canary{}");
  }

  @Test
  void repeatsWithTheSameId() {
    belfry.intercept(request -> belfry.requests().size() == 1 ? new Answer(0, "") : null);
    client.run("reports.daily", null);
    assertThat(belfry.bodies("commands")).hasSize(2).containsOnly(belfry.bodies("commands").get(0));
  }

  @Test
  void throwsARefusalWithItsIssues() {
    belfry.refuse(command -> "not-found");
    RefusedException refusal = catchThrowableOfType(RefusedException.class, () -> client.cancelTimer("a", 1));
    assertThat(refusal.code()).isEqualTo("not-found");
    assertThat(refusal.issues()).containsExactly(new RefusedException.Issue("job", "is not-found"));
  }

  @ParameterizedTest
  @CsvSource({"401, UNAUTHORIZED", "307, UNEXPECTED", "200, UNEXPECTED", "404, UNEXPECTED", "503, UNAVAILABLE"})
  void saysWhyThereIsNoReply(int status, DeliveryException.Code code) {
    belfry.intercept(request -> new Answer(status, "{\"detail\":\"Not t0ken\"}"));
    BelfryClient brief = BelfryClient.builder().url(belfry.url()).token("t0ken")
        .timeout(code == DeliveryException.Code.UNAVAILABLE ? Duration.ofMillis(50) : Duration.ofMinutes(1)).build();
    DeliveryException error = catchThrowableOfType(DeliveryException.class, () -> brief.send(Command.run("a").id("c")));
    assertThat(error.code()).isEqualTo(code);
    assertThat(error.commandIds()).containsExactly("c");
    assertThat(error).hasMessageNotContaining("t0ken");
    assertThat(belfry.bodies("elsewhere")).isEmpty();
  }

  @Test
  void splitsBatchesAndKeepsTheirOrder() {
    belfry.intercept(request -> request.body().findValuesAsText("key").contains("1003") ? new Answer(413, "") : null);
    List<Reply> replies = client.sendAll(IntStream.range(0, 1005).mapToObj(Command.run("a")::key).toList());
    assertThat(replies).hasSize(1005).filteredOn(reply -> reply.refusal() != null).containsExactly(replies.get(1003));
    assertThat(belfry.applied()).map(command -> command.at("/data/key").asInt()).hasSize(1004).isSorted();
    assertThat(belfry.bodies("commands").get(0)).hasSize(1000);
  }

  @Test
  void refusesMistakesBeforeSending() {
    assertThatThrownBy(() -> client.cancelTimer("a", new Object())).hasMessageContaining("text, a whole number");
    assertThatThrownBy(() -> client.cancelTimer("a", "b\n")).hasMessageContaining("control characters");
    assertThatThrownBy(() -> client.run("a b", null)).hasMessageContaining("A job's key");
    assertThatThrownBy(() -> client.run("a", "x".repeat(300_000))).hasMessageContaining("256 KiB");
    assertThatThrownBy(() -> BelfryClient.builder().url("belfry:7070").token("t").build()).hasMessageContaining("url");
    assertThatThrownBy(() -> BelfryClient.builder().url(belfry.url()).token("se\ncret").build())
        .hasMessage("Belfry's token must be one line of ASCII text");
    assertThat(belfry.requests()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"GMT+8, Etc/GMT-8", "-05:00, Etc/GMT+5", "Etc/UTC, UTC", "Asia/Kolkata, Asia/Kolkata"})
  void givesAZoneItsIanaName(ZoneId zone, String name) {
    client.send(Command.add(JobDefinition.of("a").cron("@daily", zone)));
    assertThat(belfry.applied().get(0).at("/data/trigger/timezone").asText()).isEqualTo(name);
  }
}
