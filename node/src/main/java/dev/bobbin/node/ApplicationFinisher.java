package dev.bobbin.node;

import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * Unregisters the application from YARN through the ApplicationMaster protocol. After a failure
 * Spark unregisters only on the last attempt, so YARN would start another attempt.
 */
final class ApplicationFinisher {
  private final ApplicationAttemptId attemptId;
  private final Configuration configuration;
  // Shutdown hooks run as the login user, which may not have the attempt's token.
  private final UserGroupInformation user;

  ApplicationFinisher(ApplicationAttemptId attemptId, Configuration configuration)
      throws IOException {
    this.attemptId = attemptId;
    this.configuration = configuration;
    this.user = UserGroupInformation.getCurrentUser();
  }

  void finishApplication(boolean succeeded, String diagnostics) throws IOException {
    FinishApplicationMasterRequest request =
        FinishApplicationMasterRequest.newInstance(
            succeeded ? FinalApplicationStatus.SUCCEEDED : FinalApplicationStatus.FAILED,
            diagnostics,
            getHistoryUrl());
    try {
      user.doAs(
          (PrivilegedExceptionAction<Boolean>)
              () -> {
                unregister(request);
                return true;
              });
      deleteStagingDirectory();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void unregister(FinishApplicationMasterRequest request)
      throws IOException, InterruptedException {
    ApplicationMasterProtocol resourceManager =
        ClientRMProxy.createRMProxy(configuration, ApplicationMasterProtocol.class);
    try {
      try {
        resourceManager.finishApplicationMaster(request);
      } catch (ApplicationMasterNotRegisteredException beforeSparkContext) {
        // The port must not be -1, which identifies a client-mode ApplicationMaster.
        resourceManager.registerApplicationMaster(
            RegisterApplicationMasterRequest.newInstance("", 0, ""));
      }
      while (!resourceManager.finishApplicationMaster(request).getIsUnregistered()) {
        Thread.sleep(20);
      }
    } catch (YarnException e) {
      throw new IOException(e);
    }
  }

  void deleteStagingDirectory() throws IOException {
    Path stagingDirectory = new Path(System.getenv("SPARK_YARN_STAGING_DIR"));
    if (!Boolean.getBoolean("spark.yarn.preserve.staging.files")) {
      try {
        user.doAs(
            (PrivilegedExceptionAction<Boolean>)
                () -> stagingDirectory.getFileSystem(configuration).delete(stagingDirectory, true));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private String getHistoryUrl() {
    String key = "spark.yarn.historyServer.address";
    String historyServer = System.getProperty(key);
    if (historyServer == null) {
      return "";
    }
    // Spark allows references to Hadoop settings in the address, as ${hadoopconf-KEY}.
    configuration.set(key, historyServer.replace("${hadoopconf-", "${"));
    return configuration.get(key)
        + "/history/"
        + attemptId.getApplicationId()
        + "/"
        + attemptId.getAttemptId();
  }
}
