import java.io.*;
import java.nio.file.*;
import java.sql.*;
import java.util.*;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.quartz.*;
import org.quartz.impl.StdSchedulerFactory;

/** A Quartz node on a JDBC URL, user and password. It reads lines of a key and a time; an empty line schedules them. */
public class Peer {
  static final int THREADS = 50;
  static final Queue<String> calls = new ConcurrentLinkedQueue<>();

  public static class NoteCall implements Job {
    public void execute(JobExecutionContext context) {
      calls.add(context.getTrigger().getKey().getName() + " " + System.currentTimeMillis());
    }
  }

  static void createTables(String url, String user, String password) throws Exception {
    try (var script = Job.class.getResourceAsStream("impl/jdbcjobstore/tables_mysql_innodb.sql");
        var connection = DriverManager.getConnection(url + "&allowMultiQueries=true", user, password)) {
      connection.createStatement().execute(new String(script.readAllBytes()));
    }
  }

  static Properties settings(String url, String user, String password) {
    var settings = new Properties();
    String[][] pairs = {
      {"scheduler.instanceId", "AUTO"},
      {"scheduler.batchTriggerAcquisitionMaxCount", "" + THREADS},
      // A source file that is run directly has a class loader of its own.
      {"scheduler.threadsInheritContextClassLoaderOfInitializer", "true"},
      {"threadPool.threadCount", "" + THREADS},
      {"jobStore.class", "org.quartz.impl.jdbcjobstore.JobStoreTX"},
      {"jobStore.dataSource", "bench"},
      {"jobStore.isClustered", "true"},
      {"jobStore.acquireTriggersWithinLock", "true"},
      // The burst is to be fired, and not handled as misfires.
      {"jobStore.misfireThreshold", "3600000"},
      {"dataSource.bench.provider", "hikaricp"},
      {"dataSource.bench.driver", "com.mysql.cj.jdbc.Driver"},
      {"dataSource.bench.URL", url},
      {"dataSource.bench.user", user},
      {"dataSource.bench.password", password},
      {"dataSource.bench.maxConnections", "" + (THREADS + 3)},
    };
    for (var pair : pairs) settings.put("org.quartz." + pair[0], pair[1]);
    return settings;
  }

  static void end(Scheduler scheduler) {
    try {
      scheduler.shutdown(true);
      Files.write(Path.of(System.getenv("BENCH_LEDGER")), calls);
    } catch (SchedulerException | IOException fault) {
      throw new IllegalStateException(fault);
    }
  }

  public static void main(String[] args) throws Exception {
    Thread.currentThread().setContextClassLoader(Peer.class.getClassLoader());
    createTables(args[0], args[1], args[2]);
    var scheduler = new StdSchedulerFactory(settings(args[0], args[1], args[2])).getScheduler();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> end(scheduler)));
    var job = JobBuilder.newJob(NoteCall.class).withIdentity("bench").storeDurably().build();
    scheduler.start();
    System.out.println("ready");
    var triggers = new HashSet<Trigger>();
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      if (line.isEmpty()) {
        scheduler.scheduleJob(job, triggers, true);
        triggers.clear();
        System.out.println("stored");
      } else {
        var timer = line.split(" ");
        var at = new java.util.Date(Long.parseLong(timer[1]));
        triggers.add(TriggerBuilder.newTrigger().withIdentity(timer[0]).startAt(at).build());
      }
    }
  }
}
