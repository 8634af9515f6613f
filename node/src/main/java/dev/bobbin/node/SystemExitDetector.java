package dev.bobbin.node;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * Detects whether the JVM is shutting down because the job called {@code System.exit}, and with
 * which status.
 */
final class SystemExitDetector {
  private final AtomicReference<Integer> status = new AtomicReference<>();
  private final CountDownLatch statusRead = new CountDownLatch(1);

  SystemExitDetector() {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread("bobbin-exit-status") {
              // The JVM starts its hooks from the thread that called exit, whose stack has the
              // status.
              @Override
              public synchronized void start() {
                readStatus();
                super.start();
              }
            });
  }

  static boolean wasCalledByJob() {
    for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
      for (int i = 0; i + 1 < stack.length; i++) {
        if (stack[i].getClassName().matches("java\\.lang\\.(System|Runtime)")
            && stack[i].getMethodName().equals("exit")
            && !stack[i + 1]
                .getClassName()
                .matches("java\\.lang\\.System|org\\.apache\\.spark\\..*")) {
          return true;
        }
      }
    }
    return false;
  }

  /** Returns empty on Java 8, which cannot read a stack frame's local variables. */
  Optional<Integer> getStatus() {
    try {
      // Hooks start in an unspecified order, so the caller's hook may run before the status is
      // read.
      statusRead.await(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return Optional.ofNullable(status.get());
  }

  // Uses reflection, since Java 8 lacks these classes. Spark opens java.lang to reflection.
  private void readStatus() {
    try {
      Class<?> liveFrameClass = Class.forName("java.lang.LiveStackFrame");
      Object walker = makeAccessible(liveFrameClass.getMethod("getStackWalker")).invoke(null);
      List<Object> frames = new ArrayList<>();
      walker
          .getClass()
          .getMethod("forEach", Consumer.class)
          .invoke(walker, (Consumer<Object>) frames::add);
      for (Object frame : frames) {
        if (frame.toString().contains("java.lang.Shutdown.exit(")) {
          Object slot =
              ((Object[]) makeAccessible(liveFrameClass.getMethod("getLocals")).invoke(frame))[0];
          Method longValueMethod =
              Class.forName("java.lang.LiveStackFrame$PrimitiveSlot").getMethod("longValue");
          status.set(((Long) makeAccessible(longValueMethod).invoke(slot)).intValue() & 0xFF);
        }
      }
    } catch (ReflectiveOperationException | RuntimeException unreadable) {
      // The submitter then gets the container's exit code from YARN.
    }
    statusRead.countDown();
  }

  private static Method makeAccessible(Method method) {
    method.setAccessible(true);
    return method;
  }
}
