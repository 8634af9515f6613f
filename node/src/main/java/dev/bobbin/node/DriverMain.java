package dev.bobbin.node;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Optional;

/**
 * The driver wrapper: passes the job its exact arguments, captures its stdout and stderr, and
 * records its exit status.
 */
public final class DriverMain {
  private DriverMain() {}

  /** Takes the run file's path. Rethrows the job's exception, so that Spark handles it as usual. */
  public static void main(String[] arguments) throws Throwable {
    RunFileReader runFileReader = new RunFileReader(arguments[0]);
    Optional<AttemptLifecycle> attempt = AttemptLifecycle.begin(runFileReader);
    runFileReader.get("submitter").ifPresent(DriverMain::exitWithSubmitter);
    DriverOutputCapture output = openOutput(runFileReader, attempt);
    Optional<String> mainClass = runFileReader.get("class");
    try {
      output.captureJvmStreams(mainClass.isPresent());
      if (mainClass.isPresent()) {
        JobThread.Task job =
            () ->
                invokeMain(
                    mainClass.get(), runFileReader.getAll("argument").toArray(new String[0]));
        if (attempt.isPresent()) {
          JobThread.run(job, attempt.get()::markAborted);
        } else {
          job.run();
        }
      } else {
        runFileReader.get("warm-up").ifPresent(unused -> ClassPreloader.start());
        runPython(arguments[0], attempt.isPresent(), output);
      }
    } catch (Throwable failure) {
      if (attempt.isPresent()) {
        recordFailure(failure, mainClass.isPresent(), attempt.get());
      }
      throw failure;
    }
    attempt.ifPresent(current -> current.recordJobExit(0));
  }

  private static DriverOutputCapture openOutput(
      RunFileReader runFileReader, Optional<AttemptLifecycle> attempt) throws IOException {
    String directory =
        runFileReader
            .get("output")
            .orElseGet(() -> System.getProperty("spark.yarn.app.container.log.dir"));
    DriverOutputCapture output;
    if (attempt.isPresent()) {
      long maxSize = runFileReader.get("output-limit").map(Long::valueOf).orElse(0L);
      output = new DriverOutputCapture(attempt.get().openChannel(), maxSize);
      output.addLogFiles(directory);
      ShutdownHooks.addFinalHadoopHook(output::finish);

    } else {
      // A named pipe that the submitter reads, so that the output needs no disk space.
      output =
          new DriverOutputCapture(
              new FileOutputStream(new File(directory, "channel")), Long.MAX_VALUE);
      ShutdownHooks.addFinalJvmHook(output::finish);
    }
    output.writeStartTimes(directory);
    return output;
  }

  /** Spark's PythonRunner starts the {@code driver} script, which reads the run file itself. */
  private static void runPython(String runFile, boolean onNode, DriverOutputCapture output)
      throws Throwable {
    // On a node, YARN has already put the job's --py-files on PYTHONPATH.
    String pyFiles = onNode ? "" : System.getProperty("spark.submit.pyFiles", "");
    try (OutputPipe out = new OutputPipe(output.getStdout());
        OutputPipe err = new OutputPipe(output.getStderr())) {
      invokeMain(
          "org.apache.spark.deploy.PythonRunner", runFile, pyFiles, out.getPath(), err.getPath());
    }
  }

  private static void recordFailure(Throwable failure, boolean isJvmJob, AttemptLifecycle attempt)
      throws ReflectiveOperationException {
    if (failure.getClass().getName().equals("org.apache.spark.SparkUserAppException")) {
      int status = (Integer) failure.getClass().getMethod("exitCode").invoke(failure);
      if (!isExternalSignal(status)) {
        attempt.recordJobExit(status);
      }
    } else if (isJvmJob && !attempt.isAborted()) {
      failure.printStackTrace(System.err);
      attempt.recordJobExit(1);
    }
  }

  /**
   * True for SIGHUP, SIGKILL and SIGTERM. A crash, such as SIGSEGV or SIGABRT, counts as a failure
   * of the job.
   */
  private static boolean isExternalSignal(int status) {
    return status == 128 + 1 || status == 128 + 9 || status == 128 + 15;
  }

  private static void invokeMain(String mainClass, String... arguments) throws Throwable {
    Method main =
        Class.forName(mainClass, false, Thread.currentThread().getContextClassLoader())
            .getMethod("main", String[].class);
    main.setAccessible(true);
    try {
      main.invoke(null, (Object) arguments);
    } catch (InvocationTargetException wrapper) {
      Throwable failure = wrapper.getTargetException();
      // As a suppressed exception, it appears wherever the failure's stack trace is printed.
      HiddenClass.findConflict(failure).ifPresent(failure::addSuppressed);
      throw failure;
    }
  }

  /**
   * Exits the JVM once the process {@code submitterPid} is gone, so that a client-mode driver does
   * not outlive a killed submitter.
   */
  private static void exitWithSubmitter(String submitterPid) {
    File executable = new File("/proc/" + submitterPid + "/exe");
    Thread watcher =
        new Thread(
            () -> {
              try {
                while (executable.exists()) {
                  Thread.sleep(1000);
                }
                // Python would not detect the JVM's exit until its next call to the JVM.
                new ProcessBuilder(
                        "sh", "-c", "trap '' TERM; kill $(cat /proc/$PPID/task/*/children)")
                    .start()
                    .waitFor();
              } catch (IOException | InterruptedException e) {
                Thread.currentThread().interrupt();
              }
              System.exit(128 + 15);
            },
            "bobbin-submitter-watcher");
    watcher.setDaemon(true);
    watcher.start();
  }
}
