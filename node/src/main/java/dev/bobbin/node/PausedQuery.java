package dev.bobbin.node;

import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * Pauses a Structured Streaming query after its current batch, and stops it on request.
 *
 * <p>Spark has no API for this. A query needs its {@code awaitProgressLock} to construct a batch,
 * and signals the lock's condition after each batch. The lock is fair, so a thread that awaits the
 * condition acquires the lock before the next batch begins.
 */
final class PausedQuery implements Callable<Void> {
  private final Object execution;
  private final CountDownLatch paused;
  private final CountDownLatch stopRequested;

  /** {@code execution} is Spark's StreamExecution. {@code paused} is counted down once. */
  PausedQuery(Object execution, CountDownLatch paused, CountDownLatch stopRequested) {
    this.execution = execution;
    this.paused = paused;
    this.stopRequested = stopRequested;
  }

  @Override
  public Void call() throws Exception {
    FutureTask<Object> stop = new FutureTask<>(() -> invoke("stop"));
    Lock lock = (Lock) invoke("awaitProgressLock");
    lock.lock();
    try {
      awaitBatchEnd();
      paused.countDown();
      stopRequested.await();
      // stop() waits for the query's thread, which waits for the lock.
      StopRequestListener.startDaemon(stop);
      while (!stop.isDone() && (Boolean) invoke("isActive")) {
        Thread.sleep(1);
      }
      // Interrupt before releasing the lock, so that the thread cannot write the next batch's
      // offsets.
      ((Thread) invoke("queryExecutionThread")).interrupt();
    } finally {
      lock.unlock();
    }
    stop.get();
    return null;
  }

  private void awaitBatchEnd() throws ReflectiveOperationException, InterruptedException {
    Condition triggerEnded = (Condition) invoke("awaitProgressLockCondition");
    Object progress = invoke("lastProgress");
    boolean signalled = false;
    while (!signalled
        && (Boolean) invoke("isActive")
        && (Boolean) StopRequestListener.invokeMethod(invoke("status"), "isTriggerActive")
        && Objects.equals(invoke("lastProgress"), progress)) {
      signalled = triggerEnded.await(100, TimeUnit.MILLISECONDS);
    }
  }

  private Object invoke(String method) throws ReflectiveOperationException {
    return StopRequestListener.invokeMethod(execution, method);
  }
}
