"""aclDataType, and its counterparts in NumPy, ml_dtypes and PyTorch."""

from enum import IntEnum


class DType(IntEnum):
    """Named as NumPy, ml_dtypes and PyTorch name them, and numbered as in aclDataType."""

    float32 = 0
    float16 = 1
    int8 = 2
    int32 = 3
    uint8 = 4
    int16 = 6
    uint16 = 7
    uint32 = 8
    int64 = 9
    uint64 = 10
    float64 = 11
    bool = 12
    complex64 = 16
    complex128 = 17
    bfloat16 = 27
    int4 = 29
    complex32 = 33
    hifloat8 = 34
    float8_e5m2 = 35
    float8_e4m3fn = 36
    float8_e8m0fnu = 37
    float4_e2m1fn = 40
    float4_e1m2fn = 41

    @classmethod
    def of(cls, dtype: object) -> "DType":
        """Takes a NumPy dtype or scalar type, a PyTorch dtype, a name or an aclDataType value."""
        if isinstance(dtype, int):
            return cls(dtype)
        name = dtype.__name__ if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
        if name not in cls.__members__:
            raise TypeError(f"{dtype!r} has no counterpart in aclDataType")
        return cls[name]
