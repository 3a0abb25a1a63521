"""The kinds of change that two other tools name, and the oracle's kinds that make each one.

A row has the other tool's names, then the oracle's kinds. Several names share a row where they are one edit,
and differ only in its direction or in what it shifts.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class NoEdit:
    reason: str


Table = dict[str, tuple[str, ...] | NoEdit]


def _table(*rows: tuple[str, str | NoEdit]) -> Table:
    return {
        name: tuple(kinds.split()) if isinstance(kinds, str) else kinds
        for names, kinds in rows
        for name in names.split()
    }


# Every rule of modules/RulesBin.xml, in version 2.3.
ABI_COMPLIANCE_CHECKER = _table(
    # Vtables
    ("Added_Virtual_Method", "virtual-inserted virtual-appended"),
    ("Added_Pure_Virtual_Method", "pure-virtual-inserted"),
    ("Added_Virtual_Method_At_End_Of_Leaf_Copying_Class", "copied-vtable-grown"),
    (
        "Added_Virtual_Method_At_End_Of_Leaf_Allocable_Class",
        "virtual-appended virtual-appended-to-final-class",
    ),
    ("Added_First_Virtual_Method Removed_Last_Virtual_Method", "vtable-pointer-changed"),
    ("Removed_Virtual_Method", "virtual-removed"),
    ("Removed_Pure_Virtual_Method", "pure-virtual-removed"),
    ("Virtual_Replacement", "virtual-replaced"),
    ("Pure_Virtual_Replacement", "virtual-replaced pure-virtual-parameter-changed pure-virtual-renamed"),
    ("Virtual_Table_Changed_Unknown", "base-virtual-appended"),
    ("Virtual_Method_Position", "virtuals-reordered overrides-reordered"),
    ("Pure_Virtual_Method_Position", "pure-virtuals-reordered"),
    ("Overridden_Virtual_Method Overridden_Virtual_Method_B", "override-added override-removed"),
    (
        "Symbol_Became_Virtual Symbol_Became_Non_Virtual",
        "method-virtuality-changed destructor-became-virtual",
    ),
    ("Virtual_Method_Became_Pure", "virtual-became-pure"),
    ("Virtual_Method_Became_Non_Pure", "virtual-became-non-pure"),
    # Classes and their bases
    ("Size_Of_Allocable_Class_Increased", "private-field-appended"),
    ("Size_Of_Allocable_Class_Decreased", "private-field-removed"),
    ("Size_Of_Copying_Class", "copied-class-shrunk field-appended"),
    ("Base_Class_Position", "bases-reordered"),
    ("Base_Class_Became_Virtually_Inherited", "base-virtuality-changed"),
    ("Base_Class_Became_Non_Virtually_Inherited", "base-virtuality-changed"),
    ("Added_Base_Class", "empty-base-added fields-moved-to-base"),
    ("Removed_Base_Class", "empty-base-removed"),
    ("Added_Base_Class_And_Shift Added_Base_Class_And_Size", "base-added"),
    ("Removed_Base_Class_And_Shift Removed_Base_Class_And_Size", "base-removed"),
    ("Added_Base_Class_And_VTable Removed_Base_Class_And_VTable", "polymorphic-base-changed"),
    (
        "Added_Base_Class_And_Shift_And_VTable Added_Base_Class_And_Size_And_VTable "
        "Removed_Base_Class_And_Shift_And_VTable Removed_Base_Class_And_Size_And_VTable",
        "polymorphic-base-with-data-changed",
    ),
    ("DataType_Size", "pragma-pack-changed packed-attribute-changed enum-resized opaque-storage-grown"),
    ("DataType_Type", "struct-became-union struct-became-class"),
    ("DataType_Size_And_Stack", "value-moved-between-registers-and-memory"),
    ("Type_Became_Opaque", "type-became-opaque type-hidden-and-changed"),
    # Fields
    ("Moved_Field Moved_Field_And_Size", "fields-reordered bit-fields-reordered"),
    ("Moved_Private_Field_And_Size", "private-fields-reordered"),
    ("Added_Field", "field-added-in-padding"),
    ("Added_Field_And_Size", "field-appended field-appended-to-library-constant"),
    ("Added_Field_And_Layout", "field-inserted-without-growth"),
    ("Added_Field_And_Layout_And_Size", "field-inserted"),
    ("Added_Private_Field_And_Size", "private-field-appended"),
    ("Added_Private_Field_And_Layout Added_Private_Field_And_Layout_And_Size", "private-field-inserted"),
    ("Added_Union_Field", "union-member-added union-register-class-changed"),
    ("Added_Union_Field_And_Size", "union-grown"),
    ("Removed_Field Removed_Field_And_Size", "last-field-removed"),
    ("Removed_Field_And_Layout Removed_Field_And_Layout_And_Size", "field-removed"),
    ("Removed_Private_Field_And_Size", "copied-class-shrunk"),
    ("Removed_Private_Field_And_Layout Removed_Private_Field_And_Layout_And_Size", "private-field-removed"),
    ("Removed_Union_Field", "union-member-removed"),
    ("Removed_Union_Field_And_Size", "union-shrunk"),
    ("Renamed_Field", "field-renamed private-field-renamed"),
    ("Used_Reserved_Field", "reserved-field-used"),
    ("Field_Type", "field-sign-changed field-given-equal-type"),
    ("Field_Type_Format", "field-format-changed"),
    (
        "Field_Type_And_Size Field_Type_And_Size_And_Layout Field_Type_And_Size_And_Type_Size "
        "Field_Type_And_Size_And_Layout_And_Type_Size",
        "field-widened field-narrowed",
    ),
    ("Private_Field_Type_And_Size Private_Field_Size", "unseen-private-field-changed"),
    (
        "Private_Field_Type_And_Size_And_Layout Private_Field_Type_And_Size_And_Type_Size "
        "Private_Field_Type_And_Size_And_Layout_And_Type_Size Private_Field_Size_And_Layout "
        "Private_Field_Size_And_Type_Size Private_Field_Size_And_Layout_And_Type_Size",
        "private-field-resized",
    ),
    ("Field_BaseType Field_BaseType_And_Size Field_BaseType_Format", "field-pointee-changed"),
    ("Field_PointerLevel_Increased Field_PointerLevel_Decreased", "field-pointer-level-changed"),
    (
        "Field_Size Field_Size_And_Layout Field_Size_And_Type_Size Field_Size_And_Layout_And_Type_Size",
        "bit-field-resized array-bound-changed array-macro-changed",
    ),
    ("Struct_Field_Size_Increased", "nested-type-changed"),
    ("Field_Became_Volatile Field_Became_Non_Volatile", "field-volatile-changed"),
    ("Field_Became_Mutable", "field-became-mutable"),
    ("Field_Became_Non_Mutable", "field-became-non-mutable"),
    (
        "Field_Became_Const Field_Became_Non_Const Field_Added_Const Field_Removed_Const",
        "field-const-changed",
    ),
    ("Field_Became_Private Field_Became_Protected", "field-access-changed"),
    # Enums, constants and typedefs
    ("Enum_Member_Value", "enumerator-value-changed enumerator-inserted"),
    ("Enum_Member_Removed", "enumerator-removed"),
    ("Enum_Last_Member_Value Enum_Private_Member_Value", "enum-sentinel-moved enum-count-sizes-array"),
    ("Enum_Member_Name", "enumerator-renamed"),
    ("Added_Enum_Member", "enumerator-appended"),
    ("Changed_Constant", "flag-constant-changed buffer-constant-changed version-macro-raised"),
    ("Added_Constant", "constant-added"),
    ("Removed_Constant", "constant-removed"),
    ("Typedef_BaseType Typedef_BaseType_Format", "field-typedef-changed parameter-typedef-changed"),
    # Symbols and methods
    ("Added_Symbol", "function-added method-added variable-added"),
    ("Removed_Symbol", "function-removed method-removed variable-removed definition-lost"),
    ("Method_Became_Static Method_Became_Non_Static", "method-static-changed"),
    ("Symbol_Became_Static Symbol_Became_Non_Static", "method-static-changed"),
    ("Method_Became_Const Method_Became_Non_Const", "method-const-changed"),
    ("Method_Became_Volatile Method_Became_Non_Volatile", "method-volatile-changed"),
    ("Method_Became_Private Method_Became_Protected Method_Became_Public", "method-access-changed"),
    ("Symbol_Changed_Parameters", "mangled-parameter-changed"),
    ("Symbol_Changed_Return", "method-result-changed virtual-result-changed"),
    # Parameters
    ("Parameter_Default_Value_Changed", "default-argument-changed"),
    ("Parameter_Default_Value_Added Parameter_Default_Value_Removed", "default-argument-added-or-removed"),
    ("Parameter_Type", "parameter-sign-changed parameter-respelled"),
    ("Parameter_Type_And_Size", "parameter-resized"),
    ("Parameter_Type_Format Parameter_Type_And_Register", "parameter-format-changed"),
    ("Parameter_Type_And_Stack Parameter_Changed_Offset", "stack-parameter-moved"),
    (
        "Parameter_Type_From_Stack_To_Register Parameter_Type_From_Register_To_Stack",
        "parameter-storage-changed",
    ),
    ("Parameter_To_Register Parameter_From_Register", "destructor-triviality-changed copy-constructor-added"),
    ("Parameter_Changed_Register", "calling-convention-changed parameters-swapped"),
    ("Parameter_Became_Non_Const Parameter_Removed_Const", "parameter-lost-const"),
    ("Parameter_Became_Restrict", "parameter-became-restrict"),
    ("Parameter_Became_Non_Restrict Parameter_Became_Non_Volatile", "parameter-qualifier-changed"),
    ("Parameter_Became_Register Parameter_Became_Non_Register", "parameter-register-changed"),
    ("Parameter_BaseType Parameter_BaseType_And_Size Parameter_BaseType_Format", "parameter-pointee-changed"),
    ("Parameter_PointerLevel_Increased Parameter_PointerLevel_Decreased", "parameter-pointer-level-changed"),
    ("Parameter_Became_VaList Parameter_Became_Non_VaList", "variadic-changed"),
    ("Added_Parameter Added_Unnamed_Parameter", "parameter-appended"),
    ("Added_Middle_Parameter Added_Middle_Unnamed_Parameter", "parameter-inserted"),
    ("Removed_Parameter Removed_Unnamed_Parameter", "last-parameter-removed"),
    ("Removed_Middle_Parameter Removed_Middle_Unnamed_Parameter", "parameter-removed"),
    ("Renamed_Parameter", "parameter-renamed"),
    # Results
    ("Return_Type", "result-respelled"),
    ("Return_Type_And_Size", "result-widened result-narrowed"),
    ("Return_Type_Format Return_Type_And_Register", "result-format-changed"),
    ("Return_Type_Became_Const Return_Type_Added_Const", "result-became-const"),
    ("Return_Value_Became_Volatile", "result-qualifier-changed"),
    ("Return_Type_Became_Void", "result-became-void"),
    ("Return_Type_From_Void", "result-added"),
    (
        "Return_Type_Became_Void_And_Register Return_Type_From_Void_And_Register "
        "Return_Type_Became_Void_And_Stack_Layout Return_Type_From_Void_And_Stack_Layout "
        "Return_Type_And_Register_Became_Hidden_Parameter Return_Type_And_Register_Was_Hidden_Parameter "
        "Return_Type_From_Register_To_Stack Return_Type_From_Stack_To_Register",
        "result-became-hidden-parameter",
    ),
    ("Return_BaseType Return_BaseType_And_Size Return_BaseType_Format", "result-pointee-changed"),
    ("Return_PointerLevel_Increased Return_PointerLevel_Decreased", "result-pointer-level-changed"),
    # Data
    ("Global_Data_Type", "variable-respelled"),
    ("Global_Data_Type_And_Size", "variable-resized"),
    ("Global_Data_Type_Format", "variable-format-changed"),
    ("Global_Data_Size", "exported-array-grown"),
    ("Global_Data_Symbol_Changed_Type", "static-member-retyped"),
    ("Global_Data_Became_Const Global_Data_Added_Const", "variable-became-const"),
    ("Global_Data_Became_Non_Const Global_Data_Removed_Const", "variable-became-non-const"),
    ("Global_Data_Value_Changed", "flag-constant-changed variable-left-bss"),
    (
        "Global_Data_Became_Private Global_Data_Became_Protected Global_Data_Became_Public",
        "static-member-access-changed",
    ),
)

LIBABIGAIL = _table(
    # The change kinds of its manual's suppression files, and a changed vtable index, which has no name there.
    ("function-subtype-change", "field-inserted parameter-resized result-narrowed"),
    ("added-function", "function-added"),
    ("deleted-function", "function-removed function-hidden symbol-moved-to-new-version"),
    ("variable-subtype-change", "variable-resized variable-format-changed"),
    ("added-variable", "variable-added"),
    ("deleted-variable", "variable-removed"),
    ("changed-vtable-index", "virtual-inserted virtuals-reordered"),
    # The harmful categories of include/abg-comparison.h, in version 2.3, without their suffix.
    ("SIZE_OR_OFFSET_CHANGE", "field-appended fields-reordered enumerator-value-changed enumerator-removed"),
    ("VIRTUAL_MEMBER_CHANGE", "virtual-inserted virtual-removed virtuals-reordered"),
    ("FN_PARM_ADD_REMOVE_CHANGE", "parameter-appended parameter-removed"),
    # Its harmless categories. Some have an edit that a run shows to be a break.
    ("ACCESS_CHANGE", "method-access-changed field-access-changed"),
    ("COMPATIBLE_TYPE_CHANGE", "field-given-typedef field-respelled"),
    ("HARMLESS_DECL_NAME_CHANGE", "field-renamed typedef-renamed"),
    ("NON_VIRT_MEM_FUN_CHANGE", "method-added method-removed"),
    ("STATIC_DATA_MEMBER_CHANGE", "static-member-added static-member-removed"),
    ("HARMLESS_ENUM_CHANGE", "enumerator-appended"),
    ("HARMLESS_SYMBOL_ALIAS_CHANGE", "alias-added"),
    ("HARMLESS_UNION_CHANGE", "union-member-added union-members-reordered union-register-class-changed"),
    ("HARMLESS_DATA_MEMBER_CHANGE", "field-wrapped-in-union"),
    ("TYPE_DECL_ONLY_DEF_CHANGE", "opaque-type-defined type-became-opaque"),
    ("FN_PARM_TYPE_TOP_CV_CHANGE", "parameter-qualifier-changed"),
    ("FN_PARM_TYPE_CV_CHANGE", "parameter-gained-const parameter-lost-const"),
    ("FN_RETURN_TYPE_CV_CHANGE", "result-qualifier-changed result-became-const"),
    ("VAR_TYPE_CV_CHANGE", "variable-became-volatile variable-became-const"),
    ("VOID_PTR_TO_PTR_CHANGE", "void-pointer-given-type"),
    ("BENIGN_INFINITE_ARRAY_CHANGE", "exported-array-bound-stated"),
    # The rest.
    ("NO_CHANGE", "implementation-changed"),
    ("PRIVATE_TYPE", "opaque-type-changed pimpl-changed"),
    (
        "SUPPRESSED REDUNDANT HAS_ALLOWED_CHANGE HAS_DESCENDANT_WITH_ALLOWED_CHANGE "
        "HAS_PARENT_WITH_ALLOWED_CHANGE",
        NoEdit("It says whether libabigail prints a change, and is no change to a library."),
    ),
)
