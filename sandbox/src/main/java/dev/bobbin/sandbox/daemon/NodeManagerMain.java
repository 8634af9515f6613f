package dev.bobbin.sandbox.daemon;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;

/** Runs the NodeManager, and exits when the parent process terminates for any reason. */
public final class NodeManagerMain {
  private NodeManagerMain() {}

  public static void main(String[] arguments) throws IOException {
    Thread watcher = new Thread(NodeManagerMain::exitWithParent, "parent-watcher");
    watcher.setDaemon(true);
    watcher.start();
    NodeManager.main(arguments);
  }

  private static void exitWithParent() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException broken) {
      // A broken pipe, like EOF, means that the parent has terminated.
    }
    System.exit(0);
  }
}
