package dev.bobbin.cli;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps the heap size close to the live data size. The serial collector grows the old generation to
 * the maximum heap size before collecting it, so a long-running command would eventually occupy a
 * quarter of the host's memory. A lower maximum would make large environments fail.
 */
final class HeapTrimmer {
  // Most commands stay below this heap size, and never pause for an explicit collection.
  private static final long MIN_THRESHOLD_BYTES = 48 << 20;
  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

  private HeapTrimmer() {}

  static void start() {
    Thread.ofPlatform().daemon().name("bobbin-heap").start(HeapTrimmer::collectAfterGrowth);
  }

  private static void collectAfterGrowth() {
    Runtime runtime = Runtime.getRuntime();
    long thresholdBytes = MIN_THRESHOLD_BYTES;
    while (!Thread.currentThread().isInterrupted()) {
      LockSupport.parkNanos(POLL_INTERVAL.toNanos());
      if (runtime.totalMemory() > thresholdBytes) {
        System.gc();
        // The threshold grows proportionally, so a heap that must grow is collected only a few
        // times.
        thresholdBytes = Math.max(MIN_THRESHOLD_BYTES, runtime.totalMemory() * 9 / 8);
      }
    }
  }
}
