/**
 * The sandbox's processes: stock Hadoop daemons, configured to be private to one account.
 *
 * <p>{@link dev.bobbin.sandbox.daemon.SandboxDaemon} runs the NameNode, DataNode, ResourceManager
 * and web proxy. The NodeManager has a separate JVM, because two YARN web applications in one JVM
 * respond on each other's ports. Clients discover the daemons only through the files that
 * docs/sandbox.md lists.
 */
package dev.bobbin.sandbox.daemon;
