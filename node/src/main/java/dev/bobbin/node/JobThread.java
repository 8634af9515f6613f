package dev.bobbin.node;

import java.io.IOException;
import java.security.PrivilegedAction;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Runs a JVM job in a separate thread. When Spark fails an application, it only interrupts the
 * thread that called the main class, and a job in that thread could swallow the interrupt.
 */
final class JobThread {
  private JobThread() {}

  interface Task {
    void run() throws Throwable;
  }

  /**
   * Rethrows what {@code job} throws. An interrupt runs {@code onInterrupt} and is then forwarded
   * to the job's thread.
   */
  static void run(Task job, Runnable onInterrupt) throws Throwable {
    AtomicReference<Throwable> failure = new AtomicReference<>();
    Thread thread = createThread(job, failure);
    thread.start();
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        onInterrupt.run();
        thread.interrupt();
      }
    }
    Throwable thrown = failure.get();
    if (thrown != null) {
      throw thrown;
    }
  }

  private static Thread createThread(Task job, AtomicReference<Throwable> failure)
      throws IOException {
    // From Java 24 on, a new thread does not inherit the current Hadoop user.
    UserGroupInformation user = UserGroupInformation.getCurrentUser();
    PrivilegedAction<Boolean> action =
        () -> {
          try {
            job.run();
          } catch (Throwable thrown) {
            failure.set(thrown);
          }
          return true;
        };
    return new Thread(() -> user.doAs(action), Thread.currentThread().getName());
  }
}
