import com.xxl.job.core.context.XxlJobHelper;
import com.xxl.job.core.executor.impl.XxlJobSimpleExecutor;
import com.xxl.job.core.handler.annotation.XxlJob;
import java.util.List;

/** Takes the admin's address, the token, a port and a folder. Prints what each run does, as its own account. */
public class Executor {
  @XxlJob("work")
  public void work() throws Exception {
    String argument = XxlJobHelper.getJobParam();
    String run = argument + " " + XxlJobHelper.getShardIndex() + "/" + XxlJobHelper.getShardTotal();
    System.out.println("began " + run);
    XxlJobHelper.log("对账 {}", run);
    if (argument.equals("long")) for (int line = 1; line <= 1500; line++) XxlJobHelper.log("line {}", line);
    if (argument.equals("huge")) for (int line = 1; line <= 900; line++) XxlJobHelper.log("\"".repeat(3000));
    if (argument.equals("fail")) throw new IllegalStateException("The books do not balance");
    try {
      if (argument.startsWith("hang")) Thread.sleep(600_000);
    } finally {
      System.out.println("ended " + run);
    }
    XxlJobHelper.handleSuccess("closed 12");
  }

  public static void main(String[] args) throws Exception {
    XxlJobSimpleExecutor executor = new XxlJobSimpleExecutor();
    executor.setAdminAddresses(args[0]);
    executor.setAccessToken(args[1]);
    executor.setAppname("shop");
    executor.setIp("127.0.0.1");
    executor.setPort(Integer.parseInt(args[2]));
    executor.setLogPath(args[3]);
    executor.setXxlJobBeanList(List.of(new Executor()));
    executor.start();
    Runtime.getRuntime().addShutdownHook(new Thread(executor::destroy));
    Thread.currentThread().join();
  }
}
