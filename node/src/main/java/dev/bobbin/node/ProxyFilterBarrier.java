package dev.bobbin.node;

import com.codahale.metrics.MetricRegistry;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.metrics.source.Source;

/**
 * Blocks a client-mode SparkContext until its ApplicationMaster has added YARN's proxy filter to
 * the Spark UI. Spark starts the UI without the lock under which the filter is added, and if the
 * two overlap, the driver fails with a ConcurrentModificationException. No executor is requested
 * before the filter is added, so the wait delays no executor.
 *
 * <p>It is a metrics source, with no metrics, because Spark constructs sources on the
 * SparkContext's thread after it has detected the ApplicationMaster and before it starts the UI.
 * Unlike a listener, it has a dedicated configuration key, which the job's configuration does not
 * override.
 */
public final class ProxyFilterBarrier implements Source {
  // Bounds the wait if the ApplicationMaster dies before it has contacted the driver.
  private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(20);

  public ProxyFilterBarrier() throws InterruptedException {
    SparkConf sparkConf = SparkEnv.get().conf();
    // The job's code may have set spark.master to something other than YARN.
    if (sparkConf.getAppId().startsWith("application_")
        && sparkConf.getBoolean("spark.ui.enabled", true)) {
      long startNanos = System.nanoTime();
      while ((!hasFilter(sparkConf) || isFilterBeingAdded())
          && System.nanoTime() - startNanos < TIMEOUT_NANOS) {
        Thread.sleep(5);
      }
    }
  }

  /**
   * Matches the application ID, since a second SparkContext may have been given the configuration
   * of the first.
   */
  private static boolean hasFilter(SparkConf sparkConf) {
    String firstFilter = sparkConf.get("spark.ui.filters", "").split(",", 2)[0];
    return sparkConf
        .get("spark." + firstFilter + ".param.PROXY_URI_BASES", "")
        .contains(sparkConf.getAppId());
  }

  /** Spark updates the configuration before the UI, under a lock that this class cannot access. */
  private static boolean isFilterBeingAdded() {
    return Thread.getAllStackTraces().values().stream()
        .flatMap(Arrays::stream)
        .anyMatch(frame -> frame.getMethodName().equals("addWebUIFilter"));
  }

  @Override
  public String sourceName() {
    return "bobbin";
  }

  @Override
  public MetricRegistry metricRegistry() {
    return new MetricRegistry();
  }
}
