import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.io.Writable;

/** The sum of some points, as a k-means job shuffles it. */
public class Point implements Writable {
  private int count;
  private float[] coordinates;

  @Override
  public void write(DataOutput out) throws IOException {
    out.writeInt(coordinates.length);
    out.writeInt(count);
    for (float coordinate : coordinates) {
      out.writeFloat(coordinate);
    }
  }

  @Override
  public void readFields(DataInput in) throws IOException {
    coordinates = new float[in.readInt()];
    count = in.readInt();
    for (int index = 0; index < coordinates.length; index++) {
      coordinates[index] = in.readFloat();
    }
  }

  @Override
  public String toString() {
    return count + " " + Arrays.toString(coordinates);
  }
}
