package dev.bobbin.node;

import java.io.IOException;
import java.io.OutputStream;
import java.util.regex.Pattern;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.Configuration;
import org.apache.logging.log4j.core.config.Property;
import org.apache.logging.log4j.core.layout.PatternLayout;

/** Copies WARN and higher events of the job's loggers to the job's stderr. */
final class JobLogAppender extends AbstractAppender {
  // The loggers of Spark, and of the libraries and connectors that clusters install with it.
  private static final Pattern PLATFORM_LOGGER =
      Pattern.compile(
          "(org\\.(apache|sparkproject|spark_project|eclipse|glassfish|datanucleus|codehaus)"
              + "|com\\.(amazon|amazonaws|google|microsoft|azure|cloudera|zaxxer|esotericsoftware)"
              + "|io\\.(netty|grpc|fabric8)|software\\.amazon|dev\\.ludovic|shaded|breeze"
              + "|DataNucleus|SecurityLogger|SessionState|hive|parquet|py4j)(\\..*)?");

  private final OutputStream target;

  private JobLogAppender(OutputStream target) {
    super(
        "bobbin-job",
        null,
        PatternLayout.newBuilder().withPattern("%d{yy/MM/dd HH:mm:ss} %p %c: %m%n%ex").build(),
        true,
        Property.EMPTY_ARRAY);
    this.target = target;
  }

  static void install(OutputStream target) {
    LoggerContext context = (LoggerContext) LogManager.getContext(false);
    attach(context.getConfiguration(), target);
    // Spark and jobs may load another configuration later.
    context.addPropertyChangeListener(change -> attach(context.getConfiguration(), target));
  }

  private static void attach(Configuration configuration, OutputStream target) {
    JobLogAppender appender = new JobLogAppender(target);
    appender.start();
    configuration.getLoggers().values().stream()
        .filter(logger -> !logger.isAdditive())
        .forEach(logger -> logger.addAppender(appender, Level.WARN, null));
    // A logger ignores a second appender of the same name.
    configuration.getRootLogger().addAppender(appender, Level.WARN, null);
  }

  @Override
  public void append(LogEvent event) {
    if (!PLATFORM_LOGGER.matcher(String.valueOf(event.getLoggerName())).matches()) {
      try {
        target.write(getLayout().toByteArray(event));
      } catch (IOException e) {
        error("Could not write to the job's stderr", e);
      }
    }
  }
}
