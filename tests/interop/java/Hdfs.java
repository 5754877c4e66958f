import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Hdfs FOLDER: runs a NameNode and a DataNode on loopback, until standard input ends. */
public class Hdfs {
  public static void main(String[] arguments) throws Exception {
    Configuration conf = new Configuration();
    conf.set("dfs.blocksize", "1m"); // so that test files span blocks
    conf.set("dfs.ls.limit", "20"); // and listings span pages
    conf.set("dfs.replication", "1");
    conf.set("dfs.datanode.hostname", "127.0.0.1");
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new File(arguments[0])).build();
    cluster.waitActive();
    System.out.println("hdfs://127.0.0.1:" + cluster.getNameNodePort());
    System.in.read();
    Runtime.getRuntime().halt(0);
  }
}
