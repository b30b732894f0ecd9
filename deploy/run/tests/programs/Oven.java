/** Makes the JVM handle faults: compiled code finds a null pointer by the signal. */
public class Oven {
    static int[] racks;

    public static void main(String[] args) {
        int caught = 0;
        for (int round = 0; round < 200_000; round++) {
            racks = round % 50_000 == 49_999 ? null : new int[1];
            try {
                racks[0]++;
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        System.out.println(caught);
        System.exit(3);
    }
}
