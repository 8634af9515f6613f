package dev.bobbin.node;

import java.lang.reflect.Field;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.util.ShutdownHookManager;

/**
 * Orders actions relative to the JVM's shutdown hooks. Those run concurrently, and one of them runs
 * all of Hadoop's hooks.
 */
final class ShutdownHooks {
  private static final long TIMEOUT_SECONDS = 10;

  private ShutdownHooks() {}

  /**
   * Runs {@code action} immediately if a signal terminates the JVM, since YARN's SIGKILL follows
   * after 250 ms.
   */
  static void addSignalHook(Runnable action) {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(action, "bobbin-signal") {
              // The JVM starts its hooks from the thread that handles the signal.
              @Override
              public synchronized void start() {
                if (Thread.currentThread().getName().matches("SIG\\w+ handler")) {
                  super.start();
                }
              }
            });
  }

  /**
   * Runs {@code action} after the job's hooks, which may still print, and before the attempt is
   * finished.
   */
  static void addFinalHadoopHook(Runnable action) {
    ShutdownHookManager.get()
        .addShutdownHook(deferUntilOtherHooksEnd(action), AttemptLifecycle.HOOK_PRIORITY + 1);
  }

  /** As {@link #addFinalHadoopHook}, without Hadoop's timeout, which a slow reader could exceed. */
  static void addFinalJvmHook(Runnable action) {
    Runtime.getRuntime()
        .addShutdownHook(new Thread(deferUntilOtherHooksEnd(action), "bobbin-final"));
  }

  private static Runnable deferUntilOtherHooksEnd(Runnable action) {
    // The JVM clears its reference to the map at shutdown, so get it now.
    Map<?, ?> hooks = findHooks();
    return () -> {
      awaitOtherHooks(hooks);
      action.run();
    };
  }

  /** Waits until all other hooks except Hadoop's have terminated, or until the timeout. */
  private static void awaitOtherHooks(Map<?, ?> hooks) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(TIMEOUT_SECONDS);
    try {
      for (Object hook : hooks.keySet()) {
        if (!hook.equals(Thread.currentThread())
            && !hook.getClass().getName().startsWith(ShutdownHookManager.class.getName())) {
          TimeUnit.NANOSECONDS.timedJoin((Thread) hook, deadline - System.nanoTime());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  // Java has no API that lists shutdown hooks. Spark opens java.lang to reflection.
  private static Map<?, ?> findHooks() {
    try {
      Field field = Class.forName("java.lang.ApplicationShutdownHooks").getDeclaredField("hooks");
      field.setAccessible(true);
      Object hooks = field.get(null);
      return hooks == null ? Collections.emptyMap() : (Map<?, ?>) hooks;
    } catch (ReflectiveOperationException | RuntimeException inaccessible) {
      return Collections.emptyMap();
    }
  }
}
