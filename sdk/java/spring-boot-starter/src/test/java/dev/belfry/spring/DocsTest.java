package dev.belfry.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belfry.BelfryClient;
import dev.belfry.BelfryWorker;
import dev.belfry.Command;
import dev.belfry.JobDefinition;
import dev.belfry.RunContext;
import dev.belfry.TestResult;
import dev.belfry.testing.FakeBelfry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.YearMonth;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** The Java code in the docs is quoted from here, or from the example. */
class DocsTest {
  record Month(YearMonth month) {}

  static class Invoices {
    @BelfryJob(key = "billing.monthly", cron = "0 0 2 1 * *", zone = "Asia/Shanghai")
    public void issue() {
      // Your work
    }

    @BelfryJob(key = "billing.remind", cron = "0 0 8 * * MON-FRI", zone = "Asia/Shanghai")
    public void remind() {}

    @BelfryJob(key = "billing.settle", cron = "0 0 2 * * ?", zone = "Asia/Shanghai", shards = "4")
    public void settle(Optional<Month> input, RunContext run) {
      run.log("Shard " + run.shard() + " of " + run.shards() + " for " + input);
    }
  }

  @Test
  void testsAJobInSpring() {
    new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(BelfryAutoConfiguration.class))
        .withBean(Invoices.class).withPropertyValues("belfry.worker.enabled=false").run(context -> {
          BelfryJobs jobs = context.getBean(BelfryJobs.class);
          TestResult result = jobs.test("billing.settle").inputJson("{\"month\":\"2027-01\"}").shard(1, 4).run();
          assertThat(result.outcome()).isEqualTo(TestResult.Outcome.SUCCEEDED);
          assertThat(result.logs()).containsExactly("Shard 1 of 4 for Optional[Month[month=2027-01]]");
        });
  }

  @Test
  void worksWithoutSpring() {
    try (FakeBelfry server = new FakeBelfry()) {
      String url = server.url();
      String token = "token";
      BelfryWorker worker = BelfryWorker.builder().url(url).token(token)
          .handler("billing.greet", run -> "Hello, " + run.input(String.class))
          .job(JobDefinition.of("billing.greet").timeout(Duration.ofMinutes(5)))
          .start();

      BelfryClient belfry = BelfryClient.builder().url(url).token(token).build();
      belfry.send(Command.timer("billing.greet", 1001, Duration.ofMinutes(30)).input("Ana").rearm());

      server.offer(FakeBelfry.run("1", "billing.greet").set("input", server.applied().get(1).at("/data/input")));
      assertThat(server.resultOf("1").get("output").asText()).isEqualTo("Hello, Ana");
      worker.close();
    }
  }

  @Test
  void givesTheTablesThatTheStarterCreates() throws IOException {
    assertThat(Files.readString(Path.of("../../../docs/reference/java.md")))
        .contains(String.join(";\n", OutboxSchema.statements("MySQL", "belfry_client_outbox")));
  }
}
